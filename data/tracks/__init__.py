"""Signal tracks: which file is which mark, and its mean over windows."""
