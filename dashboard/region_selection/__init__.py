"""This package holds the region selection page, with its plots and its guide."""
