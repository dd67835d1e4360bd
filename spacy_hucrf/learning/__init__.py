"""From labelled Docs and raw text to a trained pipeline."""
