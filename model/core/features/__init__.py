"""From photos to cached, memory-mapped features."""
