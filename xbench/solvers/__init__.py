"""Numerical routines that methods share."""
