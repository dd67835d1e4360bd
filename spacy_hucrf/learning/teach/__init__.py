"""A teacher labels raw text for the tagger to learn from. docs/teachers.md describes it."""
