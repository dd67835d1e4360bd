"""Counts of right and wrong answers, and their intervals."""
