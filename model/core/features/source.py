"""Where a model gets the features of its questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from model.core import buffers
from model.core.data import Box, Photos, Question
from model.core.errors import ModelError
from model.core.features.backbones import load_encoder, weights_digest, weights_file
from model.core.features.cache import FeatureCache, Table
from model.core.features.extraction import Encoder, View, extract, key_of
from model.core.monitor import Monitor
from model.core.settings import Settings

_SHARE_OF_FREE_DEVICE_MEMORY = 0.6


@dataclass(frozen=True)
class Source:
    photos: Photos
    cache_root: Path
    device: torch.device
    monitor: Monitor
    files_root: Path | None = None  # where kept files are, if `cache_root` is only scratch

    def file(self, setting: str) -> Path | None:
        """The file that a setting names: one kept in the cache for all machines, or any other."""
        if not setting:
            return None
        kept = (self.files_root or self.cache_root) / setting
        return kept if kept.is_file() else Path(setting).expanduser()


@dataclass(frozen=True)
class Features:
    """A table, and the rows of it that each question uses."""

    table: Table
    rows: Tensor  # [questions] for photos, [questions, choices] for regions

    def of(self, questions: Tensor) -> Tensor:
        rows = self.rows.index_select(0, questions.to(self.rows.device))
        return self.table.take(rows.flatten()).unflatten(0, rows.shape)


class BackboneFeatures:
    """The features of one backbone's weights, extracted when first asked for."""

    def __init__(self, settings: Settings, source: Source, trained_with: str = "") -> None:
        self._name, self._source = settings.backbone, source
        self._file = weights_file(settings.backbone, source.file(settings.weights))
        self.digest = weights_digest(self._file)
        if trained_with and trained_with != self.digest:
            raise ModelError(
                f"This run was trained with other {self._name} weights (SHA-256 {trained_with}…) "
                f"than those in {self._file} ({self.digest}…). Put that file back, or train again."
            )

    def photos(self, questions: Sequence[Question], array: str) -> Features:
        """`array` is "vector", "map" or "mean"."""
        return self._features("photos", array, [(question.photo, None) for question in questions])

    def regions(self, questions: Sequence[Question]) -> Features:
        """The vectors of the choices' crops."""
        views: list[View] = [(q.photo, Box(*box)) for q in questions for box in q.choices]
        found = self._features("regions", "vector", views)
        return Features(found.table, found.rows.view(len(questions), -1))

    def _features(self, part: str, array: str, views: Sequence[View]) -> Features:
        source = self._source

        def encoder() -> Encoder:
            whole = load_encoder(self._name, self._file, self.digest, source.device)
            return whole if part == "photos" else lambda pixels: {array: whole(pixels)[array]}

        cache = FeatureCache(source.cache_root, f"{self._name}-{self.digest}/{part}")
        extract(cache, views, source.photos, encoder, source.device, source.monitor)
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault(key_of(view), len(numbers)) for view in views]
        return Features(cache.table(array, list(numbers)), torch.tensor(rows, device=source.device))


def keep_on_device(features: Features, device: torch.device) -> None:
    """If the GPU has room for the whole table, hold it there."""
    torch.cuda.empty_cache()
    free, _ = torch.cuda.mem_get_info(device)
    if features.table.nbytes < _SHARE_OF_FREE_DEVICE_MEMORY * free:
        features.table.load_onto(device)


class Standardiser(nn.Module):
    """Centres each channel and gives all one scale. Until it is fitted it changes nothing.

    One scale, because a channel's own is unreliable in a small project and zero if it is dead.
    """

    shift: Tensor
    scale: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("shift", torch.zeros(channels))
        self.register_buffer("scale", torch.ones(()))

    def fit(self, table: Table) -> None:
        sample_size = max(1, min(len(table), len(table) * 2**26 // table.nbytes))
        sample = table.take(torch.linspace(0, len(table) - 1, sample_size).long())
        sample = sample.float().flatten(0, -2)
        mean = sample.mean(0)
        spread = (sample - mean).square().mean().sqrt()
        self.scale.fill_(1 / float(spread) if spread > 1e-4 else 1)
        self.shift.copy_(-mean * float(self.scale))

    def forward(self, features: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """Computed in float32 whatever `dtype` is: subtracting the mean cancels leading bits."""
        result = buffers.empty(features.shape, dtype, features.device)
        if features.is_cpu and dtype == torch.float32:
            features = result.copy_(features)  # spares addcmul a converted copy of its own
        return torch.addcmul(self.shift, features, self.scale, out=result)
