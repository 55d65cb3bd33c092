"""The paper's tables and figures, agreement and worker quality. Nothing here changes the work."""
