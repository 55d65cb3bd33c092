"""Photos on their way in: reading, storing, and giving each its split."""
