"""This package finds association rules between the states of histone marks."""
