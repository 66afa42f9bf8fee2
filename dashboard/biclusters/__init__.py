"""This package holds the dashboard's page for biclusters."""
