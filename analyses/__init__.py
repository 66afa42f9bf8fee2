"""This package holds the analyses. Nothing here imports a plotting library."""
