"""Advice to annotators as they type, so that the benchmark cannot be passed without looking."""
