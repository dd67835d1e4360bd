"""What the first step does: it reads the labels, fits a config to them, and finds faults."""
