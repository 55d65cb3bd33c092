"""The loop one would write first: padded, step by step, with autograd and W_ce·C(I) computed once.

The benchmark times the tuned paths beside it, and the GPU path is checked against it at start-up.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from model.core.lstm.examples import NO_TARGET, Examples
from model.core.lstm.network import Network


def plain_loss(network: Network, examples: Examples, rows: Tensor) -> Tensor:
    settings, words = network.settings, examples.words
    steps = int(examples.lengths[rows].max())
    rows = rows.to(words.tokens.device)
    everyone = torch.arange(len(rows), device=rows.device)

    def dropout(values: Tensor, share: float) -> Tensor:
        return F.dropout(values, share, network.training)

    if examples.vectors and examples.maps:
        vectors = network.standardise_vector(examples.vectors.of(rows))
        maps = network.standardise_map(examples.maps.of(rows))
    else:
        vectors = network.image.weight.new_zeros(len(rows), network.image.in_features)
        maps = vectors.new_zeros(len(rows), network.gates_context.in_features)
    keys = network.keys(maps) if settings.has_attention else None
    said = dropout(network.words(words.tokens[rows, 1:steps]), settings.input_dropout)

    hidden = cell = vectors.new_zeros(len(rows), settings.hidden_size)
    states = []
    for v in (network.image(dropout(vectors, settings.input_dropout)), *said.unbind(1)):
        context = maps
        if keys is not None:
            energy = network.score(torch.tanh(network.query(hidden)[:, None] + keys))
            context = torch.bmm(energy.softmax(1).mT, maps)[:, 0]
        gates = network.gates_input(v) + network.gates_hidden(hidden)
        i, f, o, g = (gates + network.gates_context(context)).chunk(4, 1)
        cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
        hidden = o.sigmoid() * cell.tanh()
        states.append(hidden)
    memory, last = torch.stack(states, 1), words.asked[rows] - 1

    if examples.regions:
        regions = network.standardise_region(examples.regions.of(rows))
        regions = network.region(dropout(regions, settings.input_dropout))
        logits = (regions * dropout(memory[everyone, last], settings.dropout)[:, None]).sum(2)
        return F.cross_entropy(logits, words.answers[rows])
    targets = words.choices[rows, words.answers[rows]]
    sentence, word = (targets != NO_TARGET).nonzero().T
    logits = network.next_word(dropout(memory[sentence, last[sentence] + word], settings.dropout))
    return F.cross_entropy(logits, targets[sentence, word], reduction="sum") / len(rows)
