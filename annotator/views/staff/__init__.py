"""The pages on which owners and reviewers run a project."""
