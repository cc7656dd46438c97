"""Marking a student's results and functions."""
