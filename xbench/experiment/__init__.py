"""From an experiment's file to its scores: configuration, keys, cells and results."""
