"""This package holds what every analysis is built on: settings, stages, tables and workers."""
