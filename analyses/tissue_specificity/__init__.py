"""This package predicts from their histone marks which genes are specific to a tissue."""
