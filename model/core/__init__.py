"""Features, networks, training and evaluation, in PyTorch and without Django.

`data`, `errors`, `kinds`, `monitor`, `results`, `settings` and `text` do not import PyTorch, so
web processes may use them. `training.train` and `trained.TrainedModel` are the ways in to the rest.
"""
