"""From rules and raw text to labels that a tagger can learn from."""
