"""Labelling with a model that learns from each answer. `desk.py` joins the parts."""
