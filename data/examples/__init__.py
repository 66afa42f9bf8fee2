"""This package lists the real studies that regulens can download, and downloads them."""
