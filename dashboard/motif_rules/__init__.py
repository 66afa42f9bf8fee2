"""This package holds the page of motif rules."""
