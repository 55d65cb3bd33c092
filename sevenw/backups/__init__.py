"""Backing up and restoring a whole installation, on either database engine."""
