"""Tagging whole files: records in, in batches through workers, and out in one of the forms."""
