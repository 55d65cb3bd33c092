"""Features, networks, training and evaluation, without Django."""
