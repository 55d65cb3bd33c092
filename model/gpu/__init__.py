"""The gpu queue: jobs that need PyTorch, on a Celery worker or in the command that asked."""
