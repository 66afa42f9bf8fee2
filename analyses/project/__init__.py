"""A study as a whole: its project file, its sets, and the forms in which it is saved."""
