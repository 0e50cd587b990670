"""Still pictures, read as a viewer shows them."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from detectors.errors import DetectorError

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
MAX_MEGAPIXELS = 150


class ImageError(DetectorError):
    """A picture cannot be read."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


@dataclass(frozen=True)
class ImageShape:
    """The upright size of a picture, and the EXIF orientation (1 to 8) that leads to it."""

    width: int
    height: int
    orientation: int = 1


def read_image(path: Path) -> np.ndarray:
    """The upright picture as BGR uint8, (H, W, 3).

    Transparent parts are laid on white. Deeper pixels, as from a thermal camera, are stretched to 0-255.
    """
    with _opened(path) as image:
        if image.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in image.tile):
            # Pillow would keep only the high byte of each colour, where thermal data hardly varies.
            deep = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
            if deep is not None and deep.dtype != np.uint8:
                return _stretch(deep)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            return cv2.cvtColor(_stretch(np.asarray(image)), cv2.COLOR_GRAY2BGR)
        flat: Image.Image = image
        if image.has_transparency_data:
            flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return cv2.cvtColor(
            np.asarray(flat if flat.mode == "RGB" else flat.convert("RGB")), cv2.COLOR_RGB2BGR
        )


def inspect_image(path: Path) -> ImageShape:
    """The shape that `read_image` will give, after proving that the file decodes to its end."""
    with _opened(path) as image:
        width, height = image.size
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        if orientation not in range(1, 9):
            orientation = 1
        if orientation >= 5 and image.format != "TIFF":  # Pillow reports a TIFF's size already turned.
            width, height = height, width
        image.draft(None, (1, 1))  # A JPEG then decodes at an eighth of its size.
        image.load()
        return ImageShape(width, height, int(orientation))


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    too_large = ImageError(
        path, f"the picture has over {MAX_MEGAPIXELS} megapixels; shrink it or cut it into tiles"
    )
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Pillow's own limit is lower than ours.
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except MemoryError:
        raise ImageError(path, "the picture does not fit in memory; shrink it or cut it into tiles") from None
    except UnidentifiedImageError:
        raise ImageError(path, "not a picture in a known format; save it again as JPEG or PNG") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow raises all three for damaged files.
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(path, f"cannot be opened ({error.strerror}); check the path") from None
        raise ImageError(path, f"the picture is damaged ({error}); replace or remove it") from None


def _stretch(pixels: np.ndarray) -> np.ndarray:
    """Spread the range in use over 0-255. The median keeps a sensor's dead pixels from setting that range."""
    if pixels.dtype != np.uint16:
        pixels = pixels.astype(np.float32)
        known = np.isfinite(pixels)
        pixels[~known] = pixels.min(where=known, initial=np.inf) if known.any() else 0
    smooth = cv2.medianBlur(pixels, 3)
    reference = smooth if smooth.max() > smooth.min() else pixels
    low, high = reference.min(), reference.max()
    return cv2.convertScaleAbs(pixels.clip(low, high) - low, alpha=255 / (float(high - low) or 1))
