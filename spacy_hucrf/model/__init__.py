"""The hidden-unit CRF: what it tags, its features, its tokenizer, its predictor and its files."""
