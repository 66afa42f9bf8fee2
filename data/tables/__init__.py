"""This package reads tables from text, workbooks, Parquet files and DataFrames."""
