"""Numbers and column names as a reader sees them."""

import math
from collections.abc import Sequence
from os.path import commonprefix

import numpy as np

SHORT = 36  # characters of a name that fit beside a figure
LIKENESS = 12  # long names that begin or end with as many like characters belong to one family


def rounded(values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Values that are compared with each other, with enough digits to show how they differ, and as text."""
    known = values[~np.isnan(values)]
    sizes = abs(known[known != 0]) if known.any() else np.ones(1)
    decimals = 2 - _exponent(sizes.max())  # three digits of the largest
    decimals = int(np.clip(-_exponent(sizes.min()), decimals, decimals + 2))  # one of the smallest
    if len(known) and np.ptp(known) > 1e-12 * sizes.max():
        decimals = max(decimals, 1 - _exponent(np.ptp(known)))  # two of their range
    if 1e-7 < sizes.max() < 1e15:
        whole = (known == known.round()).all()
        style = f"z{',' * bool(sizes.max() >= 10_000)}.{0 if whole else max(decimals, 0)}f"
    else:
        style = f".{decimals + _exponent(sizes.max())}e"
    texts = [f"{value:{style}}" for value in values]
    return np.array([float(text.replace(",", "")) for text in texts]), texts


def percents(shares: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The same for shares. Only none is 0%, and only all is 100%."""
    known = shares[~np.isnan(shares)]
    decimals = int(len(known) > 0 and 0 < np.ptp(known) < 0.05)
    texts = [percent(share, decimals) for share in shares]
    return np.array([float(text[:-1]) / 100 for text in texts]), texts


def percent(share: float, decimals: int = 0) -> str:
    if 0 < share < 1:
        decimals = max(decimals, -_exponent(199 * min(share, 1 - share)))
    return f"{share:.{decimals}%}"


def with_unit(text: str, unit: str) -> str:
    if unit and unit in "$€£¥":
        return f"-{unit}{text[1:]}" if text.startswith("-") else unit + text
    return text + unit if unit in ("", "%") else f"{text} {unit}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def shortened(names: Sequence[str]) -> dict[str, str]:
    """A short label for each name, which keeps the part that tells it from the others."""
    long = [name for name in names if len(name) > SHORT]
    labels = {name: name for name in names if len(name) <= SHORT}
    taken = set(labels)
    for name in long:
        family = [other for other in long if other[:LIKENESS] == name[:LIKENESS]]
        family = family if len(family) > 1 else [o for o in long if o[-LIKENESS:] == name[-LIKENESS:]]
        label = wanted = _telling_part(name, family)
        if label in taken:
            label = f"{wanted} ({names.index(name) + 1})"
        taken.add(labels.setdefault(name, label))
    return labels


def _telling_part(name: str, family: list[str]) -> str:
    if len(family) > 1:
        first = len(_whole_words(commonprefix(family)))  # noqa: RUF071
        last = len(name) - len(_whole_words(commonprefix([n[::-1] for n in family])))  # noqa: RUF071
        if core := name[first:last].strip():
            stands_alone = sum(map(str.isalpha, core)) > 2
            name = core if stands_alone else f"{'…' * (first > 0)}{core}{'…' * (last < len(name))}"
    return name if len(name) <= SHORT else f"{name[: SHORT - 12]}…{name[-11:]}"


def _whole_words(text: str) -> str:
    """The text up to its last break between words. Scripts without blanks may break anywhere."""
    breaks = [place for place, letter in enumerate(text, 1) if not letter.isalnum()]
    return text[: breaks[-1]] if breaks else text


def _exponent(value: float) -> int:
    return math.floor(math.log10(value))
