"""Datasets: the catalogue, downloads, readers, splits and generated data."""
