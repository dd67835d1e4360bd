"""`spacy_hucrf.Estimator`. docs/estimator.md describes it."""
