"""attention.c, compiled for this machine's processor when first needed (under a second)."""

import ctypes
import os
import shlex
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from model.core.lstm.kernels import Kernels
from model.core.lstm.layout import Layout

# Best first. Apple's compiler has neither OpenMP threads nor, on ARM, -march=native.
_FLAGS = ("-march=native -fopenmp", "-fopenmp", "-fopenmp-simd")


@cache
def cpu_kernels() -> Kernels:
    """The compiled kernels, or the plain ones where $CC (by default cc) cannot build them."""
    compiler = shlex.split(os.environ.get("CC") or "cc")
    source = Path(__file__).with_name("attention.c")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        library = str(Path(folder) / "attention.so")
        for flags in _FLAGS:
            command = [*compiler, "-O3", "-shared", "-fPIC", *flags.split(), str(source)]
            try:
                subprocess.run([*command, "-o", library, "-lm"], check=True, capture_output=True)
                return NativeKernels(ctypes.CDLL(library))
            except (OSError, subprocess.CalledProcessError):
                continue
    return Kernels()


def _exp_twice_(values: Tensor) -> Tensor:
    # exp(2 × 40) is finite, so a product of two is never 0 × inf. tanh is ±1 long before.
    return values.clamp_(-40, 40).mul_(2).exp_()


class NativeKernels(Kernels):
    name = "compiled C"

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library

    def _call(self, name: str, sizes: tuple[int, ...], *tensors: Tensor) -> None:
        for tensor in tensors:
            if not tensor.is_contiguous() or tensor.dtype not in (torch.float32, torch.int64):
                raise TypeError(f"{name} takes contiguous float32 tensors, not {tensor.dtype}")
        self._library[name](
            *map(ctypes.c_int64, (torch.get_num_threads(), *sizes)),
            *(ctypes.c_void_p(tensor.data_ptr()) for tensor in tensors),
        )

    def prepare_keys(self, keys: Tensor) -> Tensor:
        for piece in keys.split(4):  # three passes over each while it is in the cache
            _exp_twice_(piece)
        return keys

    def attend(
        self,
        keys: Tensor,
        maps: Tensor,
        photo_of: Tensor,
        query: Tensor,
        score: Tensor,
        weights: Tensor,
        context: Tensor,
    ) -> None:
        sizes = (len(query), *keys.shape[1:], maps.shape[2])
        query = _exp_twice_(query.clone())
        self._call("attend", sizes, keys, maps, photo_of, query, score, weights, context)

    def attend_backward(
        self,
        keys: Tensor,
        maps: Tensor,
        query: Tensor,
        score: Tensor,
        weights: Tensor,
        d_context: Tensor,
        d_energy: Tensor,
        d_query: Tensor,
    ) -> None:
        sizes = (len(query), *keys.shape[1:], maps.shape[2])
        tensors = (keys, maps, _exp_twice_(query.clone()), score, weights, d_context)
        self._call("attend_backward", sizes, *tensors, d_energy, d_query)

    def keys_backward(
        self, keys: Tensor, queries: Tensor, score: Tensor, d_energy: Tensor, layout: Layout
    ) -> tuple[Tensor, Tensor]:
        d_scores = score.new_zeros(len(keys), len(score))
        tensors = (keys, _exp_twice_(queries.clone()), score, d_energy, layout.starts)
        self._call("keys_backward", keys.shape, *tensors, layout.lengths, d_scores)
        return keys, d_scores.sum(0)
