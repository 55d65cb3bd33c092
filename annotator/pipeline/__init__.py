"""How a question moves from stage to stage as answers and decisions arrive."""
