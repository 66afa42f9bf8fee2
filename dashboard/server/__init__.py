"""This package holds what a server gives visitors: the study, the token, uploads and files."""
