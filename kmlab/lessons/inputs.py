"""A lesson's points or photograph. A bad parameter gets one line of explanation, not a traceback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from kmlab import seeding, tables
from kmlab.engine.points import require_distinct

PHOTO_SIDE = 640  # pixels; a larger photograph is shrunk to this


class BadParameter(ValueError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the traceback."""
        return [f"Check the parameters at the top of the notebook: {self}"]


def points(path: str | None, default: Callable[[], np.ndarray], k: int = 1, seed: int = 0) -> np.ndarray:
    """The points in the file, or with none `default()`, once it is clear that `k` and `seed` suit them."""
    with _briefly(path):
        X = tables.read_points(path) if path else default()
        require_distinct(seeding.prepare(X, k, "box", seed)[0], k)
    return X


def photo(path: str | None = None) -> np.ndarray:
    """Rows x columns x (red, green, blue), of the image in the file or of one that scikit-learn ships."""
    from PIL import Image, ImageOps
    from sklearn.datasets import load_sample_image

    if not path:
        return load_sample_image("china.jpg")
    with _briefly(path), Image.open(Path(path).expanduser()) as image:
        image.thumbnail((PHOTO_SIDE, PHOTO_SIDE))
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    return np.asarray(Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB"))


@contextmanager
def _briefly(path: str | None) -> Iterator[None]:
    if path and not (file := Path(str(path)).expanduser().resolve()).exists():
        raise BadParameter(f"there is no file {file.name!r} in the folder {file.parent}")
    try:
        yield
    except (OSError, ValueError) as error:
        raise BadParameter(error) from None
