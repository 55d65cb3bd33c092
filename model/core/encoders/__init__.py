"""Frozen hub models that turn a photo or a text into one vector."""
