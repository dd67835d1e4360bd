"""The former home of the language models, which are in study/."""
