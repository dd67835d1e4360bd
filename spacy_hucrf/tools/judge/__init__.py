"""Scores that say how far they can be trusted: intervals, paired tests, folds and curves."""
