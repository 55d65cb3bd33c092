"""Finding what a benchmark gives away without its photos, and mending it."""
