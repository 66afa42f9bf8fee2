"""This package holds the `regulens` command, with a module for each subcommand."""
