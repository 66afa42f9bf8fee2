"""Every page is built from the parts in this package."""
