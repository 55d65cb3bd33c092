"""Keeping careless work out: gold items, the entry quiz, and suspension."""
