"""This package selects regions of the genome by PCA and tensor decomposition."""
