"""Templates, and the way from words to feature rows."""
