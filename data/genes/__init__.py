"""This package reads gene models and gene names, and finds the genes near a position."""
