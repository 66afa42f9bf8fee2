"""This package tells which signal track is which mark, and averages a track over windows."""
