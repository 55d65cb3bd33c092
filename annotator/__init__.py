"""The dataset and how people make it."""
