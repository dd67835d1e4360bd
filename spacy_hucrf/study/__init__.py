"""What only the comparisons with the two papers use. The default path imports none of it."""
