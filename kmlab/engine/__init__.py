"""The two steps of `lloyd.py` again, fast. Bounds, tiles, padding and threads stay in here."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
