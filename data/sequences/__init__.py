"""This package reads DNA sequences from FASTA, or cuts them from a genome."""
