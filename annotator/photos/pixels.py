"""The one way from a photo's file to its pixels: upright, 8-bit sRGB, with nothing transparent."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from django.core.files.storage import default_storage
from pi_heif import register_heif_opener
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from annotator.errors import Refusal

if TYPE_CHECKING:
    from annotator.models import PhotoContent

register_heif_opener()
# Pillow warns of odd metadata, which is dropped, and of large sizes, which are checked here.
warnings.filterwarnings("ignore", module=r"PIL\.")

MAX_PIXELS = 120_000_000
MAX_SIDE = 65_500  # what a JPEG can hold
# Pillow knows more, among them EPS, which it reads by running Ghostscript.
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "GIF", "BMP")

_DEEP_MODES = ("I;16", "I;16L", "I;16B", "I", "F")
_TOO_LARGE = f"The limit is {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side."


@dataclass(frozen=True)
class Loader:
    """Opens a stored photo when called. It can be pickled, and needs no database."""

    storage_name: str

    def __call__(self) -> Image.Image:
        return decode(self.read())

    def read(self) -> bytes:
        with default_storage.open(self.storage_name) as file:
            return file.read()


def loader(content: "PhotoContent") -> Loader:
    return Loader(content.original)


def open_upright(content: "PhotoContent") -> Image.Image:
    """The full-size picture that boxes are measured on."""
    return loader(content)()


def decode(data: bytes) -> Image.Image:
    with opened(data) as image:
        return upright(image)


@contextmanager
def opened(data: bytes) -> Iterator[Image.Image]:
    """The file with only its header read. Whatever goes wrong in decoding it is a Refusal."""
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
            raise Refusal(f"It has {image.width:,} × {image.height:,} pixels. {_TOO_LARGE}")
        yield image
    except UnidentifiedImageError:
        raise Refusal("It is not a JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF or BMP photo.") from None
    except Image.DecompressionBombError:
        raise Refusal(f"It has too many pixels. {_TOO_LARGE}") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        raise Refusal(f"It is damaged: {str(error).strip().rstrip('.')}.") from error


def upright(image: Image.Image) -> Image.Image:
    """The main frame as a viewer would show it, with no metadata."""
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    if image.mode in _DEEP_MODES:
        image = _in_eight_bits(image)
    elif image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")
    if transform := to_srgb(profile, image.mode):
        image = transform.apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    image.info = {}
    return image


@lru_cache(maxsize=16)
def to_srgb(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the colours are sRGB already, or the profile is of no use."""
    if not profile:
        return None
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(source):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None


def _in_eight_bits(image: Image.Image) -> Image.Image:
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    low, high = float(values.min()), float(values.max())
    # Instruments use a sliver of the range, which would come out black unless it is stretched.
    if low >= 0 and 2**15 <= high < 2**16:
        low, high = 0, 2**16 - 1
    values = (values - low) * (255 / (high - low or 1))
    return Image.fromarray(values.round().astype(np.uint8))
