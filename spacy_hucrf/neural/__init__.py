"""Names from version 0.1. What they name is now in study/ and pipeline/."""
