"""Guessers that never see the photo. They need NumPy alone, so a web process may run them."""
