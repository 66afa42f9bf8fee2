"""This package holds the tissue specificity page, with its plots and its guide."""
