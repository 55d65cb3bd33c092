"""Reviewers' decisions. Each is logged, and can be undone."""
