"""Genomic intervals, read from BED and its relatives."""
