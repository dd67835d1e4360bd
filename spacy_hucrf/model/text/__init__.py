"""From text to spaCy's tokens, quickly."""
