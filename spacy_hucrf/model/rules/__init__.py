"""Terms, regular expressions and token patterns, as a tagger holds and matches them."""
