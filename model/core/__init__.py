"""Features, networks, training and evaluation, in PyTorch and without Django.

`data`, `errors`, `kinds`, `monitor`, `results`, `settings` and `text` do not import PyTorch, so
web processes may use them. `training.train` and `trained.TrainedModel` are the ways in to the rest.
"""

import os

# By default an idle OpenMP thread spins for milliseconds. On a machine that also serves pages,
# it then holds the core that its partner needs, and training crawls. Read when PyTorch loads.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
