"""CSV files and xlsx workbooks, read and written."""
