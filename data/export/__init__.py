"""This package writes regulens' files, and finds the folders that it may write to."""
