"""What to label next, and what to correct."""
