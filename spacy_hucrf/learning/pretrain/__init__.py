"""From pseudo-labelled raw text to θ."""
