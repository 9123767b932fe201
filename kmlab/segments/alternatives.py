"""The divisions next to the one in use: their sizes, their stability, and what each further cut separates."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kmlab.tables import listed

from .gaps import nearest_centers
from .prepare import Prepared
from .profiles import profiles_of
from .wording import percent

SAMPLE = 20_000  # rows; of a longer table the alternatives are estimates
MOST_SIZES = 12
CANDIDATES = 3  # columns whose figures are worked out for each cut


class Alternative(NamedTuple):
    k: int
    sizes: str
    stability: float
    verdict: str
    cut: str  # what it separates that one segment fewer does not


def alternatives(prepared: Prepared, codes: np.ndarray, labels: Mapping[str, str]) -> list[Alternative]:
    """One fewer segment than `codes` has, up to two more, and the number that the evidence favours."""
    choice, k = prepared.choice, int(codes.max()) + 1
    ks = {*range(max(2, k - 1), max(2, k - 1) + 3), k, choice.division}
    ks = {j for j in ks if j == k or 1 < j <= _most_segments(prepared.points, max(ks))}
    picked = np.sort(np.random.default_rng(0).permutation(len(prepared.points))[:SAMPLE])
    rows, points = np.flatnonzero(prepared.used)[picked], prepared.points[picked]
    divisions = {k: codes[rows], 1: np.zeros(len(rows), int)}
    for j in (ks | {j - 1 for j in ks}) - {0, *divisions}:
        fit = prepared.fit(points, j)
        divisions[j] = np.where(
            fit.labels < 0, -1, nearest_centers(prepared.observed[picked], fit.centers)[0]
        )
    found = []
    for j in sorted(ks - {1}):
        sizes = np.bincount((codes if j == k else divisions[j]) + 1, minlength=j + 1)[1:]
        cut = _cut(prepared, rows, points, divisions[j - 1], divisions[j], labels)
        shares = listed([percent(size / sizes.sum()) for size in sorted(sizes, reverse=True)], MOST_SIZES)
        found.append(Alternative(j, shares, choice.stability_at(j), choice.verdict(j).words, cut))
    return found


def _most_segments(points: np.ndarray, wanted: int) -> int:
    return min(wanted, len(np.unique(points[:: len(points) // 2000 + 1], axis=0)))


def _cut(
    prepared: Prepared,
    rows: np.ndarray,
    points: np.ndarray,
    coarse: np.ndarray,
    fine: np.ndarray,
    labels: Mapping[str, str],
) -> str:
    """Describe the two segments of `fine` whose rows were most often together in `coarse`."""
    both = (coarse >= 0) & (fine >= 0)
    shared = np.zeros((fine.max() + 1, coarse.max() + 1))
    np.add.at(shared, (fine[both], coarse[both]), 1)
    origins = shared / shared.sum(axis=1, keepdims=True).clip(1)
    together = np.triu(origins @ origins.T, 1)
    if not together.any():
        return ""
    pair = np.unravel_index(together.argmax(), together.shape)
    sides = np.full(len(prepared.used), -1)
    for side, j in enumerate(pair):
        sides[rows[fine == j]] = side
    apart = abs(points[fine == pair[0]].mean(axis=0) - points[fine == pair[1]].mean(axis=0))
    features = prepared.coordinates
    profiles = [
        max(found, key=lambda profile: profile.explained)
        for feature in {features[i].name: features[i] for i in np.argsort(-apart)[:CANDIDATES]}.values()
        if (found := profiles_of(prepared.table, feature.name, sides, 2, not feature.levels))
    ]
    figures = [
        f"{p.statistic}{' of' * p.is_share} {p.title(labels[p.column])} {p.texts[0]} against {p.texts[1]}"
        for p in profiles
        if p.counts.all() and p.texts[0] != p.texts[1] and p.explained > profiles[0].explained / 3
    ]
    first, second = (percent((fine == j).sum() / (fine >= 0).sum()) for j in pair)
    return f"{first} of the rows from another {second}{': ' * bool(figures)}{'; '.join(figures[:2])}"
