"""This package holds what surrounds the analyses' pages: inputs, sets, lessons and saving."""
