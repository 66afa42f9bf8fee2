"""The demo study is one simulated organism, written as ordinary files."""
