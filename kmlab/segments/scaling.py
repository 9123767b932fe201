"""How much each column counts. k-means adds squared differences up, so this settles most of the answer."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kmlab.choose.borders import column_groups
from kmlab.tables import Decision, Table, listed

from .features import Feature, magnitudes, usual_magnitudes

SCALES = ("auto", "standard", "none")
STRONG_SKEW = 2.0
LIKE_RANGES = 4  # columns in one unit seldom differ in range by a larger factor
PARTED = 4  # standard deviations between groups, which noise cannot drown; more would drown other columns
LARGEST = 1e100  # the squares of larger numbers may overflow
MOST_LEVELS = 100
SAMPLE = 50_000  # rows that are enough to judge a column's shape


def fit_features(
    table: Table, names: Sequence[str], scale: str, trim: float
) -> tuple[list[Feature], list[Decision]]:
    """A feature for each named column, and what was decided."""
    if scale not in SCALES:
        raise ValueError(f"scale must be one of {', '.join(SCALES)}, not {scale!r}")
    numbers = {name: _numbers(table, name) for name in names if table.columns[name].numeric}
    features, decisions = _scaled(table, numbers, scale, trim) if numbers else ({}, [])
    if categories := [name for name in names if name not in numbers]:
        features |= {name: _category(table, name, scale) for name in categories}
        choice = "clustered on as categories, in which any two different values are equally far apart"
        decisions.append(Decision(listed(categories), choice, "--exclude"))
    return [features[name] for name in names], decisions


def skew(values: np.ndarray) -> float:
    z = (values - values.mean()) / (values.std() or 1)
    return float((z * z * z).mean())


def _knee(values: np.ndarray) -> float:
    """Where a logarithm should set in to tame a long tail, or 0 if there is none that it can tame."""
    if (before := abs(skew(values))) <= STRONG_SKEW:
        return 0.0
    knee = float(f"{np.quantile(magnitudes(values), 0.25):.3g}")
    return knee if abs(skew(np.arcsinh(values / knee))) < 0.75 * before else 0.0


def sampled(values: np.ndarray) -> np.ndarray:
    return values if len(values) <= SAMPLE else np.random.default_rng(0).choice(values, SAMPLE)


def _numbers(table: Table, name: str) -> np.ndarray:
    values = table.columns[name].values
    values = values[~np.isnan(values)]
    if (largest := abs(values).max()) > LARGEST:
        raise ValueError(f"column {name!r} holds {largest:g}; the limit is {LARGEST:g}")
    return values


def _scaled(
    table: Table, numbers: dict[str, np.ndarray], scale: str, trim: float
) -> tuple[dict[str, Feature], list[Decision]]:
    plain = {name: Feature(name, usual=usual_magnitudes(sampled(v))) for name, v in numbers.items()}
    if scale == "none":
        return plain, [Decision("all numbers", "kept in their own units", "--scale")]
    numbers = {name: _reined_in(values, trim) for name, values in numbers.items()}
    # One column alone outweighs nothing, and its far values are the very groups that are sought.
    auto = scale == "auto" and len(numbers) > 1
    knees = {name: knee for name, values in numbers.items() if auto and (knee := _knee(sampled(values)))}
    if auto and 2 * len(knees) <= len(numbers) and _share_a_unit(table, numbers):
        spread = float(np.sqrt(np.mean([values.var() for values in numbers.values()]))) or 1.0
        choice = "left in proportion to each other, as their names and ranges suggest one unit"
        features = {name: replace(plain[name], mean=v.mean(), spread=spread) for name, v in numbers.items()}
        return features, [Decision("all numbers", choice, "--scale standard")]
    features, parted = {}, []
    for name, values in numbers.items():
        knee = knees.get(name, 0.0)
        tamed = np.arcsinh(values / knee) if knee else values
        spread = tamed.std() if np.ptp(tamed) else 1.0
        if auto and (narrower := _parting_spread(sampled(tamed))) < spread:
            spread = narrower
            parted.append(name)
        features[name] = replace(plain[name], mean=tamed.mean(), spread=spread, knee=knee)
    exceptions = [
        (list(knees), "put on a log scale, or a few large values would dominate"),
        (parted, "given more weight, as the values fall into groups with wide gaps between"),
    ]
    decisions = [Decision(listed(names, 20), how, "--scale standard") for names, how in exceptions if names]
    equal = Decision("all numbers", "standardised, so that none counts more for its unit", "--scale none")
    return features, [*decisions, equal]


def _parting_spread(values: np.ndarray) -> float:
    """The divisor at which a column's own groups outweigh a column of noise. Infinite if it has none."""
    groups = column_groups(values)
    within = np.sqrt(np.average([group.var() for group in groups], weights=[*map(len, groups)]))
    return max(within, np.diff([group.mean() for group in groups]).min(initial=np.inf) / PARTED)


def _reined_in(values: np.ndarray, trim: float) -> np.ndarray:
    """The values with the far ones drawn in, so that rows which will be set aside do not set the scale."""
    if not trim:
        return values
    low, high = np.quantile(values, [min(trim, 0.25), 1 - min(trim, 0.25)])
    return values.clip(2 * low - high, 2 * high - low) if high > low else values


def _share_a_unit(table: Table, numbers: dict[str, np.ndarray]) -> bool:
    """Whether the ranges are alike, and the names do not speak of different things."""
    ranges = [np.ptp(values) for values in numbers.values()]
    if max(ranges) > LIKE_RANGES * np.quantile(ranges, 0.2, method="lower"):
        return False
    if units := {table.columns[name].unit for name in numbers} - {""}:
        return len(units) == 1 and all(table.columns[name].unit for name in numbers)
    words = [re.findall(r"[^\W\d_]+", name.casefold()) or [""] for name in numbers]
    return (
        len({tuple(each) for each in words}) == 1  # column 1, column 2
        or all(len("".join(each)) == 1 and each[0].isascii() for each in words)  # x, y; A1, B2
    )


def _category(table: Table, name: str, scale: str) -> Feature:
    counts = table.categories(name).value_counts()
    counts = counts[counts > 0].sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) > MOST_LEVELS:
        raise ValueError(
            f"cannot cluster on {name!r}: it has {len(counts):,} different values; the limit is {MOST_LEVELS}"
        )
    shares = counts.to_numpy() / counts.sum()
    # Together its levels then vary as much as one standardised number.
    spread = 1.0 if scale == "none" else float(np.sqrt(shares @ (1 - shares))) or 1.0
    return Feature(name, spread=spread, levels=counts.index.tolist())
