"""The page of `hucrf label`, and its server. They need the extra [label]."""
