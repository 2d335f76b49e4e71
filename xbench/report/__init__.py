"""From an experiment's results to tables and a page."""
