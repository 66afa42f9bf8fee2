"""Files are read into arrays and tables here, and results are written out."""
