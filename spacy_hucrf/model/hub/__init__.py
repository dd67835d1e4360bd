"""Models in Hugging Face's layout, from the hub or a folder. Tagging never imports this."""
