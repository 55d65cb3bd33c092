"""The functions that GPU jobs run. They import PyTorch, so web processes know them by name only."""
