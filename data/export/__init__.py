"""The files that regulens writes, and the folders that it may write to."""
