"""Ranking metrics and propensities."""
