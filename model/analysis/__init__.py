"""The paper's analyses of a model (§6.2.2), from stored predictions. None needs PyTorch."""
