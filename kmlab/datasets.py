"""The tutorials' data."""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_PACKAGE = Path(__file__).parent
# The folder with notebooks/, data/ and experiments.yaml: inside an installed wheel, or else the checkout.
LAB = _PACKAGE / "lab" if (_PACKAGE / "lab").is_dir() else _PACKAGE.parent


def four_clusters() -> NDArray[np.float64]:
    """90 points in four groups: a stand-in for tutorial 1's file, which was never published."""
    return np.loadtxt(LAB / "data" / "four_clusters.txt")


def uniform_3d() -> NDArray[np.float64]:
    """Tutorial 2's 30 points: three unit cubes of ten, along the diagonal."""
    return np.vstack(
        [uniformdata((10, 3), seed) + offset for seed, offset in [(12, 0), (13, 1.2), (14, 2.5)]]
    )


def uniformdata(shape: int | Sequence[int], seed: int) -> NDArray[np.float64]:
    """MATLAB's gallery('uniformdata', shape, seed). As there, a lone number means a square."""
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise ValueError(f"seed must be a whole number from 0 to 2**32 - 1, not {seed!r}")
    sides = np.repeat(shape, 2) if np.ndim(shape) == 0 else np.asarray(shape)
    if sides.dtype.kind not in "iu" or (sides < 0).any():
        raise ValueError(f"shape must be whole numbers, 0 or more, not {shape!r}")
    return np.fromiter(_matlab_stream(int(seed)), float, int(sides.prod())).reshape(tuple(sides), order="F")


def _xorshift(word: int) -> Iterator[int]:
    while True:
        word ^= (word << 13) & 0xFFFFFFFF
        word ^= word >> 17
        word ^= (word << 5) & 0xFFFFFFFF
        yield word


def _matlab_stream(seed: int) -> Iterator[float]:
    """MATLAB 5's generator, by Marsaglia: subtract with borrow, with an xorshift laid over the fraction."""
    word = seed or 2**31
    bits = (scrambled >> 19 & 1 for scrambled in _xorshift(word))
    table = [sum(bit << 52 - place for place, bit in enumerate(islice(bits, 53))) for _ in range(32)]
    borrow = 0
    for position, next_word in zip(count(), _xorshift(word)):
        difference = table[(position + 20) % 32] - table[(position + 5) % 32] - borrow
        borrow = int(difference < 0)
        table[position % 32] = value = difference % 2**53
        mask, word = (next_word & 0xFFFFF) << 32 | word, next_word
        shift = 53 - value.bit_length() if value else 0
        yield (value << shift ^ mask) / 2 ** (53 + shift)
