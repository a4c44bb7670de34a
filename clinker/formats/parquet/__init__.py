"""Parquet output. pyarrow is imported only once rows are written."""
