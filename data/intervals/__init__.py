"""This package reads genomic intervals from BED and its relatives."""
