"""The weights of Eqs. 1 to 11, and the tuned way to compute with them."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from model.core.features.source import Standardiser
from model.core.lstm.examples import NO_TARGET, Examples
from model.core.lstm.kernels import Kernels
from model.core.lstm.layout import Layout
from model.core.lstm.recurrence import Attention, Recurrence, Trace, project
from model.core.settings import BACKBONES, Settings
from model.core.text import END, ZERO


@dataclass(frozen=True)
class Reading:
    """A batch that has been read with no gradients, longest first."""

    order: Tensor  # sentence i is the batch's order[i]
    layout: Layout
    trace: Trace
    attention: Attention | None
    constant: Tensor  # [n, 4H]: W_r r + b where r is the same at every step


class Network(nn.Module):
    def __init__(self, settings: Settings, vocabulary_size: int) -> None:
        super().__init__()
        backbone, size = BACKBONES[settings.backbone], settings.hidden_size
        self.settings = settings
        self.standardise_vector = Standardiser(backbone.vector_size)
        self.standardise_map = Standardiser(backbone.map_channels)
        self.image = nn.Linear(backbone.vector_size, size)  # W_i, b_i
        self.words = nn.Embedding(vocabulary_size, size, padding_idx=ZERO)  # W_w
        self.gates_input = nn.Linear(size, 4 * size)  # W_v and b of i, f, o, g
        self.gates_hidden = nn.Linear(size, 4 * size, bias=False)  # W_h
        self.gates_context = nn.Linear(backbone.map_channels, 4 * size, bias=False)  # W_r
        if settings.has_attention:
            width = settings.attention_size
            self.query = nn.Linear(size, width, bias=False)  # W_he
            self.keys = nn.Linear(backbone.map_channels, width, bias=False)  # W_ce
            self.score = nn.Linear(width, 1, bias=False)  # w_a
        if settings.task == "telling":
            self.next_word = nn.Linear(size, vocabulary_size)
        else:
            self.standardise_region = Standardiser(backbone.vector_size)
            # A bias would add the same to every choice.
            self.region = nn.Linear(backbone.vector_size, size, bias=False)

    def losses(
        self, examples: Examples, rows: Tensor, layout: Layout, kernels: Kernels, dtype: torch.dtype
    ) -> Tensor:
        """Each question's cross-entropy. No shape depends on the data, so it can be graphed."""
        words, settings = examples.words, self.settings
        vectors = maps = None
        if examples.vectors and examples.maps:
            vectors = self.standardise_vector(examples.vectors.of(rows), dtype)
            vectors = F.dropout(vectors, settings.input_dropout, self.training)
            maps = self.standardise_map(examples.maps.of(rows), dtype)
        attended: list[Tensor] = []
        if maps is not None and settings.has_attention:
            attended = [maps, self.keys.weight.to(dtype), *self._attention_weights(dtype)]
        inputs = self._inputs(words.tokens[rows], vectors, layout, dtype)
        inputs = inputs + self._constant(maps, len(rows), dtype).index_select(0, layout.sentence_of)
        hidden = Recurrence.apply(
            kernels, layout, inputs, self.gates_hidden.weight.to(dtype), *attended
        )

        last = words.asked[rows, None] - 1
        if examples.regions:
            memory = hidden.index_select(0, layout.positions(last).flatten())
            logits = self._region_logits(memory, examples.regions.of(rows))
            return F.cross_entropy(logits, words.answers[rows], reduction="none")
        targets = words.choices[rows, words.answers[rows]]  # [n, answer words + 1]
        steps = last + torch.arange(targets.shape[1], device=rows.device)
        positions = layout.positions(torch.where(targets == NO_TARGET, last, steps))
        return self._surprise(hidden, positions, targets).sum(1)

    @torch.no_grad()
    def read(self, examples: Examples, rows: Tensor, lengths: Tensor, kernels: Kernels) -> Reading:
        """Read the first `lengths` steps. A photo is projected once, whoever shares it."""
        lengths, order = lengths.sort(descending=True, stable=True)
        rows, dtype = rows[order], self.image.weight.dtype
        layout = Layout.packed(lengths.cpu(), rows.device)
        vectors = maps = attention = None
        if examples.vectors and examples.maps:
            vectors = self.standardise_vector(examples.vectors.of(rows), dtype)
            photos, photo_of = examples.maps.rows[rows].unique(return_inverse=True)
            maps = self.standardise_map(examples.maps.table.take(photos), dtype)
            if self.settings.has_attention:
                keys = project(kernels, maps, self.keys.weight)
                attention = Attention(keys, maps, photo_of, *self._attention_weights(dtype))
            else:
                maps = maps[photo_of]
        constant = self._constant(maps, len(rows), dtype)
        inputs = self._inputs(examples.words.tokens[rows], vectors, layout, dtype)
        inputs += constant[layout.sentence_of]
        trace = Trace(kernels, layout, inputs, self.gates_hidden.weight, attention)
        return Reading(order, layout, trace, attention, constant)

    @torch.no_grad()
    def log_likelihoods(self, examples: Examples, rows: Tensor, kernels: Kernels) -> Tensor:
        """[n, choices]. The photo and the question are read once, for all the choices."""
        asked = examples.words.asked[rows]
        reading = self.read(examples, rows, asked, kernels)
        rows = rows[reading.order]
        last = reading.layout.positions(asked[reading.order, None] - 1).flatten()
        hidden, cell = reading.trace.hidden[last], reading.trace.cells[last]
        if examples.regions:
            found = self._region_logits(hidden, examples.regions.of(rows)).log_softmax(1)
        else:
            found = self._say(examples.words.choices[rows], hidden, cell, reading, kernels)
        return found[reading.order.argsort()]

    def _say(
        self, choices: Tensor, hidden: Tensor, cell: Tensor, reading: Reading, kernels: Kernels
    ) -> Tensor:
        """The log-likelihood of each choice, carrying on from its question's state."""
        found = self.next_word(hidden).log_softmax(1).gather(1, choices[:, :, 0])
        flat = choices.flatten(0, 1)
        lengths, order = ((flat != NO_TARGET) & (flat != END)).sum(1).sort(descending=True)
        if not lengths[0]:
            return found
        order = order[lengths > 0]
        flat, question_of = flat[order], order // choices.shape[1]
        layout = Layout.packed(lengths.cpu(), flat.device)
        said = self.words(flat[layout.sentence_of, layout.step_of])
        inputs = F.linear(said, self.gates_input.weight)
        inputs += reading.constant[question_of[layout.sentence_of]]
        attention = reading.attention
        if attention is not None:
            attention = replace(attention, photo_of=attention.photo_of[question_of])
        start = hidden[question_of], cell[question_of]
        trace = Trace(kernels, layout, inputs, self.gates_hidden.weight, attention, start)
        targets = flat[:, 1:]
        steps = torch.arange(targets.shape[1], device=flat.device) * (targets != NO_TARGET)
        found.view(-1)[order] -= self._surprise(trace.hidden, layout.positions(steps), targets).sum(
            1
        )
        return found

    def _inputs(
        self, tokens: Tensor, vectors: Tensor | None, layout: Layout, dtype: torch.dtype
    ) -> Tensor:
        """W_v v at every position (Eqs. 1 and 2)."""
        count = layout.sizes[0]
        if vectors is None:
            first = self.image.bias.to(dtype).expand(count, -1)
        else:
            first = _apply(self.image, vectors)
        tokens, places = tokens[layout.sentence_of[count:], layout.step_of[count:]], None
        if tokens.is_cpu and not (self.training and self.settings.input_dropout):
            tokens, places = tokens.unique(return_inverse=True)  # most of a batch's words recur
        said = F.dropout(self.words(tokens).to(dtype), self.settings.input_dropout, self.training)
        inputs = F.linear(torch.cat([first, said]), self.gates_input.weight.to(dtype))
        if places is None:
            return inputs
        return inputs.index_select(0, torch.cat([torch.arange(count), count + places]))

    def _constant(self, maps: Tensor | None, count: int, dtype: torch.dtype) -> Tensor:
        """The gates' bias and, where attention is uniform, W_r times the mean of the map."""
        bias = self.gates_input.bias.to(dtype).expand(count, -1)
        if maps is None or self.settings.has_attention:
            return bias
        return bias + _apply(self.gates_context, maps)

    def _attention_weights(self, dtype: torch.dtype) -> list[Tensor]:
        weights = self.query.weight, self.score.weight[0], self.gates_context.weight
        return [weight.to(dtype) for weight in weights]

    def _surprise(self, hidden: Tensor, positions: Tensor, targets: Tensor) -> Tensor:
        """Minus the log-likelihood of each target, and zero where there is none."""
        shape, positions, targets = targets.shape, positions.flatten(), targets.flatten()
        wanted = None
        if hidden.is_cpu:  # a GPU would wait longer for the count than the padding takes it
            wanted = (targets != NO_TARGET).nonzero()[:, 0]
            positions, targets = positions[wanted], targets[wanted]
        states = F.dropout(hidden.index_select(0, positions), self.settings.dropout, self.training)
        logits = _apply(self.next_word, states).to(self.next_word.weight.dtype)
        found = F.cross_entropy(logits, targets, reduction="none")
        if wanted is not None:
            found = found.new_zeros(shape.numel()).index_copy(0, wanted, found)
        return found.view(shape)

    def _region_logits(self, memory: Tensor, regions: Tensor) -> Tensor:
        regions = self.standardise_region(regions, memory.dtype)
        regions = F.dropout(regions, self.settings.input_dropout, self.training)
        memory = F.dropout(memory, self.settings.dropout, self.training)
        logits = _apply(self.region, regions) @ memory[:, :, None]
        return logits[:, :, 0].to(self.region.weight.dtype)


def _apply(layer: nn.Linear, values: Tensor) -> Tensor:
    """The layer in the precision of `values`, while its weights stay in float32."""
    bias = None if layer.bias is None else layer.bias.to(values.dtype)
    return F.linear(values, layer.weight.to(values.dtype), bias)
