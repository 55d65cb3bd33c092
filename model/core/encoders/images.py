"""One vector for a photo, or for a region of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

from model.core.encoders.pretrained import Pretrained
from model.core.features.cache import FeatureCache
from model.core.features.extraction import Encoder, View, extract, key_of
from model.core.features.source import Features, Source


@dataclass(frozen=True)
class ImageModel(Pretrained):
    mean: tuple[float, float, float]
    std: tuple[float, float, float]


SIGLIP = ImageModel(
    "siglip", "google/siglip-base-patch16-224", "SiglipVisionModel", 768, (0.5,) * 3, (0.5,) * 3
)
DINOV2 = ImageModel(
    "dinov2",
    "facebook/dinov2-small",
    "Dinov2Model",
    384,
    (0.485, 0.456, 0.406),
    (0.229, 0.224, 0.225),
)


def image_vectors(model: ImageModel, views: Sequence[View], source: Source) -> Features:
    """A row for each view. Only what the cache lacks is encoded."""
    cache = FeatureCache(source.cache_root, f"{model.cache_name()}/views")
    device = source.device
    extract(cache, views, source.photos, lambda: _encoder(model, device), device, source.monitor)
    numbers: dict[str, int] = {}
    rows = [numbers.setdefault(key_of(view), len(numbers)) for view in views]
    return Features(cache.table("vector", list(numbers)), torch.tensor(rows, device=device))


@lru_cache(maxsize=1)
def _encoder(model: ImageModel, device: torch.device) -> Encoder:
    network = model.load(device)
    mean, std = (
        255 * torch.tensor(v, device=device).view(3, 1, 1) for v in (model.mean, model.std)
    )

    def encode(pixels: Tensor) -> dict[str, Tensor]:
        images = (pixels.permute(0, 3, 1, 2).float() - mean) / std
        return {"vector": network(pixel_values=images).pooler_output}

    return encode
