"""Online training: one sparse update for each sequence. Start at _trainer.pyx."""
