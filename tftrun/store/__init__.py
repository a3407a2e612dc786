"""The results format: JSON and Parquet, as docs/results.md describes it."""
