"""A results folder: Parquet parts beside a manifest, on a disk or in a bucket."""
