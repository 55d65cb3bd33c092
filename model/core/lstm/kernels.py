"""The inner loops of the recurrence, in plain PyTorch for any device.

`native.py` and `triton_kernels.py` override them with fused ones. All write into tensors they are
given. With n sentences, P photos, K cells, attention size A and C channels:

    keys [P, K, A] = W_ce C(I)     maps [P, K, C] = C(I)     photo_of [n]: each sentence's photo
    query [n, A] = W_he h          score [A] = w_a           weights [n, K] = a
    context [n, C] = r             gates [n, 4H] in the order i, f, o, g

b_a of Eq. 9 adds the same to every cell, so the softmax cancels it. In the backward kernels,
sentence i has photo i. Cell states, attention weights and their gradients are never bfloat16.
"""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from model.core.lstm.layout import Layout

_CACHE_ELEMENTS = 2**20


def _pieces(count: int, keys: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Rows, with room for a [K, A] each. On a CPU, so few that this one room stays in its cache."""
    size = max(1, _CACHE_ELEMENTS // keys[0].numel()) if keys.is_cpu else count
    room = keys.new_empty(min(size, count), *keys.shape[1:])
    for start in range(0, count, size):
        yield slice(start, min(start + size, count)), room[: count - start]


def _half_tanh(keys: Tensor, query: Tensor, room: Tensor) -> Tensor:
    """s such that tanh(key + query) = 2s - 1, and 1 - tanh² = 4s(1 - s). Sigmoid is the faster."""
    return torch.add(2 * query[:, None], keys, alpha=2, out=room).sigmoid_()


class Kernels:
    name = "plain PyTorch"

    def prepare_keys(self, keys: Tensor) -> Tensor:
        """The form in which the other kernels take the keys. It may overwrite them."""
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
        """Eqs. 9 to 11, into `weights` and `context`."""
        for rows, room in _pieces(len(query), keys):
            torch.index_select(keys, 0, photo_of[rows], out=room)
            weights[rows] = _half_tanh(room, query[rows], room) @ (2 * score)
        weights.copy_(weights.softmax(1))
        # A weighted sum of rows that, unlike a matrix product, needs no copy of each one's map.
        cells = photo_of[:, None] * maps.shape[1] + torch.arange(maps.shape[1], device=maps.device)
        context[:] = F.embedding_bag(
            cells, maps.flatten(0, 1), mode="sum", per_sample_weights=weights.to(maps.dtype)
        )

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
        """Into `d_energy` and `d_query`."""
        through = weights * (d_context[:, None] @ maps[: len(query)].mT)[:, 0]
        d_energy[:] = through - weights * through.sum(1, keepdim=True)
        for rows, room in _pieces(len(query), keys):
            s = _half_tanh(keys[rows], query[rows], room)
            slope = s.addcmul_(s, s, value=-1)
            d_query[rows] = (d_energy[rows, None].to(s.dtype) @ slope)[:, 0] * (4 * score)

    def keys_backward(
        self, keys: Tensor, queries: Tensor, score: Tensor, d_energy: Tensor, layout: Layout
    ) -> tuple[Tensor, Tensor]:
        """The gradients of the keys and of `score`, over all steps. It may overwrite the keys.

        Left until last so that each photo's is summed in one visit, not rewritten at every step.
        """
        d_score = torch.zeros_like(score, dtype=d_energy.dtype)
        for rows, room in _pieces(len(keys), keys):
            total = torch.zeros_like(keys[rows], dtype=d_energy.dtype)
            for span in layout.spans():
                count = len(query := queries[span][rows])
                if not count:
                    break
                s = _half_tanh(keys[rows][:count], query, room[:count]).to(total.dtype)
                d = d_energy[span][rows]
                # Each row of d sums to zero, so the -1 of 2s - 1 drops out.
                d_score += 2 * (d.flatten() @ s.flatten(0, 1))
                total[:count].addcmul_(s.addcmul_(s, s, value=-1), d[:, :, None])
            keys[rows] = total.mul_(4 * score)
        return keys, d_score

    def cell(self, gates: Tensor, before: Tensor, cell: Tensor, hidden: Tensor) -> None:
        """Eqs. 3 to 8, into `cell` and `hidden`. It may change `gates`, for `cell_backward`."""
        i, f, o, g = gates.chunk(4, 1)
        gates[:, : 3 * i.shape[1]].sigmoid_()
        g.tanh_()
        torch.addcmul(f * before, i, g, out=cell)
        torch.mul(o, cell.tanh(), out=hidden)

    def cell_backward(
        self, gates: Tensor, before: Tensor, cell: Tensor, d_hidden: Tensor, d_cell: Tensor
    ) -> None:
        """`gates` is replaced by the gradient of their inputs, `d_cell` by that of `before`."""
        i, f, o, g = gates.to(cell.dtype).chunk(4, 1)
        squashed = cell.tanh()
        d_cell.addcmul_(d_hidden * o, 1 - squashed * squashed)
        parts = (
            d_cell * g * i * (1 - i),
            d_cell * before * f * (1 - f),
            d_hidden * squashed * o * (1 - o),
            d_cell * i * (1 - g * g),
        )
        d_cell.mul_(f)
        torch.cat(parts, 1, out=gates)
