"""Large temporaries that are cheap to touch for the first time."""

import math

import numpy as np
import torch
from torch import Tensor

_HUGE_PAGE = 2**21


def empty(shape: tuple[int, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    """As torch.empty. A batch's maps are 50 MB, which is slow to fault in by 4 kB pages at every
    step. NumPy asks Linux for huge pages, and PyTorch does not."""
    size = math.prod(shape) * dtype.itemsize
    if device.type != "cpu" or size < 2 * _HUGE_PAGE:
        return torch.empty(shape, dtype=dtype, device=device)
    block = np.empty(size + _HUGE_PAGE, np.uint8)
    start = -block.ctypes.data % _HUGE_PAGE
    return torch.from_numpy(block[start : start + size]).view(dtype).view(shape)
