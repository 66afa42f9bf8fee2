"""This package holds the pages.

Bokeh runs this file under a name of its own, so it imports nothing.
"""
