"""The two LSTMs as a kind of model."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor

from model.core.base import Model
from model.core.data import Question
from model.core.features.source import BackboneFeatures, Features, Source, keep_on_device
from model.core.lstm.examples import NO_TARGET, Examples, encode_words, words_read
from model.core.lstm.gpu import checked_stepper, gpu_paths
from model.core.lstm.kernels import Kernels
from model.core.lstm.layout import Layout
from model.core.lstm.native import cpu_kernels
from model.core.lstm.network import Network
from model.core.monitor import Monitor
from model.core.optimising import Stepper
from model.core.results import AttentionMaps
from model.core.settings import GRID, Settings
from model.core.text import Vocabulary


class Lstm(Model[Examples]):
    def __init__(self, settings: Settings, facts: dict[str, Any]) -> None:
        super().__init__(settings, facts)
        self.vocabulary = Vocabulary(facts["words"])
        self.network = Network(settings, len(self.vocabulary))

    @classmethod
    def create(cls, settings: Settings, questions: Sequence[Question], source: Source) -> Self:
        texts = [question.text for question in questions] if settings.sees_question else []
        if settings.task == "telling":
            texts += [str(question.choices[question.answer]) for question in questions]
        facts: dict[str, Any] = {"words": Vocabulary.of(texts, settings.min_word_count).words}
        if settings.uses_backbone:
            facts["backbone_digest"] = BackboneFeatures(settings, source).digest
        model = cls(settings, facts)
        if settings.standardise:
            vectors, maps, regions = model._features(questions, source)
            if vectors and maps:
                model.network.standardise_vector.fit(vectors.table)
                model.network.standardise_map.fit(maps.table)
            if regions:
                model.network.standardise_region.fit(regions.table)
        return model

    def prepare(self, questions: Sequence[Question], source: Source) -> Examples:
        words = encode_words(questions, self.vocabulary, self.settings, source.device)
        return Examples(questions, words, words.lengths.cpu(), *self._features(questions, source))

    def _features(
        self, questions: Sequence[Question], source: Source
    ) -> tuple[Features | None, Features | None, Features | None]:
        settings = self.settings
        vectors = maps = regions = None
        if settings.uses_backbone:
            backbone = BackboneFeatures(settings, source, self.facts["backbone_digest"])
            if settings.sees_image:
                vectors = backbone.photos(questions, "vector")
                maps = backbone.photos(questions, "map" if settings.has_attention else "mean")
            if settings.task == "pointing":
                regions = backbone.regions(questions)
        return vectors, maps, regions

    @property
    def _device(self) -> torch.device:
        return self.network.image.weight.device

    @property
    def kernels(self) -> Kernels:
        compiled = self._device.type == "cpu" and self.settings.has_attention
        return cpu_kernels() if compiled else Kernels()

    def lengths(self, examples: Examples) -> Tensor:
        return examples.lengths

    def loss(self, examples: Examples, rows: Tensor) -> Tensor:
        lengths, order = examples.lengths[rows].sort(descending=True, stable=True)
        layout, rows = Layout.packed(lengths, self._device), rows[order].to(self._device)
        return self.network.losses(examples, rows, layout, self.kernels, torch.float32).mean()

    def stepper(self, examples: Examples, batch_size: int, monitor: Monitor) -> Stepper:
        if self._device.type == "cuda":
            for features in examples.features:
                keep_on_device(features, self._device)
            paths = gpu_paths(examples)
            return checked_stepper(self.network, examples, batch_size, paths, monitor)
        if self.settings.has_attention and type(self.kernels) is Kernels:
            monitor.notice("No working C compiler (cc) was found, so attention runs more slowly.")
        return super().stepper(examples, batch_size, monitor)

    def scores(self, examples: Examples, rows: Tensor) -> Tensor:
        rows = rows.to(self._device)
        found = self.network.log_likelihoods(examples, rows, self.kernels)
        if self.settings.scoring == "mean":
            found /= (examples.words.choices[rows] != NO_TARGET).sum(2)
        return found

    def attention(self, examples: Examples, rows: Tensor) -> list[AttentionMaps]:
        on_device = rows.to(self._device)
        lengths = examples.words.lengths[on_device]
        reading = self.network.read(examples, on_device, lengths, self.kernels)
        weights = reading.trace.weights.view(-1, GRID, GRID).cpu()
        starts, maps = reading.layout.starts.cpu(), []
        for row, sentence in zip(rows.tolist(), reading.order.argsort().tolist(), strict=True):
            words = words_read(examples.questions[row], self.settings)
            maps.append(
                AttentionMaps(words, weights[starts[1 : 1 + len(words)] + sentence].numpy())
            )
        return maps
