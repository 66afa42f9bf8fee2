"""Tables from text, workbooks, Parquet files and DataFrames."""
