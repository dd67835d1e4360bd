"""One HTML page about a trained tagger, its scores and its mistakes."""
