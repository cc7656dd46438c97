"""Transition and policy tables, as text files and DataFrames."""
