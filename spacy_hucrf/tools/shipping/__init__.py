"""The wheel of a pipeline, with its card and its bundle."""
