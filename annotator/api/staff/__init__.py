"""The staff REST API: what the staff pages do, for scripts."""
