"""This package holds the project file, the named sets, and the ways of saving work."""
