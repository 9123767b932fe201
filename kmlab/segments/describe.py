"""Segments in words. Every word is chosen by the figures that are printed beside it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .profiles import Profile
from .wording import joined

NOTABLE = 0.4  # standard deviations from the other rows
NEAR_THE_TOP = 2 / 3  # of the way from the overall figure to the highest, from where a name says "high"
MOST_TRAITS, MOST_PROFILES = 3, 50
NAME_LENGTH = 60  # characters, beyond which a name takes no trait that it can do without
FAINT = 0.02  # the share of a column's variance, below which the segments have nothing to say of it
PLAIN_SHARE = 0.25  # a difference in shares that weighs as much with a reader as a standard deviation


class Trait(NamedTuple):
    profile: Profile
    word: str  # for a sentence: highest, higher, middling, lower or lowest
    brief: str  # for a name: high, above-average, mid, below-average or low
    weight: float  # about its distance from the other rows, less for the weaker words


def traits(profiles: Sequence[Profile], k: int) -> list[list[Trait]]:
    """What sets each segment apart, the most telling first."""
    telling = sorted(profiles, key=lambda profile: -abs(profile.deviations).max())[:MOST_PROFILES]
    telling += sorted(profiles, key=lambda profile: -profile.explained)[:MOST_PROFILES]
    telling = list(dict.fromkeys(telling))
    return [_most_telling([trait for p in telling if (trait := _trait(p, j))], j, k) for j in range(k)]


def sentence(found: list[Trait], j: int, labels: Mapping[str, str]) -> str:
    parts = []
    for profile, word, *_ in found:
        what = profile.title(labels[profile.column])
        what, figure = (
            (f"{profile.statistic} of {what}", "") if profile.is_share else (what, profile.statistic)
        )
        parts.append(f"{word} {what} ({f'{figure} {profile.texts[j]}'.strip()} against {profile.texts[-1]})")
    return _capitalised(joined(parts or ["like the rows as a whole in every column"])) + "."


def automatic_names(found: list[list[Trait]], labels: Mapping[str, str]) -> list[str]:
    """Two traits for each segment where they are short, and a third or a number where names would repeat."""
    if len(found) == 1:
        return ["All rows"]
    words = [[_in_a_name(trait, j, labels) for trait in each] or ["typical"] for j, each in enumerate(found)]
    counts = [2 if len(", ".join(each[:2])) <= NAME_LENGTH else 1 for each in words]
    for _ in range(MOST_TRAITS):
        parts = [frozenset(each[:count]) for each, count in zip(words, counts, strict=True)]
        counts = [count + (parts.count(own) > 1) for own, count in zip(parts, counts, strict=True)]
    names = [_capitalised(", ".join(each[:count])) for each, count in zip(words, counts, strict=True)]
    uses = Counter(names)
    return [f"{name} ({j})" if uses[name] > 1 else name for j, name in enumerate(names)]


def findings(profiles: Sequence[Profile], names: Sequence[str]) -> list[str]:
    """A sentence for each left-out column in which the segments differ beyond chance, the largest first."""
    found: dict[str, str] = {}
    for profile in sorted(profiles, key=_size_of_difference, reverse=True):
        if profile.column not in found and _beyond_chance(profile, len(profiles)):
            low, high = (
                f"{profile.texts[j]} in “{names[int(j)]}”"
                for j in (np.nanargmin(profile.values[:-1]), np.nanargmax(profile.values[:-1]))
            )
            what = f"{profile.statistic}{' of' * profile.is_share} {profile.title()}"
            found[profile.column] = f"The {what} runs from {low} to {high}."
    return list(found.values())


def _most_telling(candidates: list[Trait], j: int, k: int) -> list[Trait]:
    """Each next trait is the one that best tells segment j from those that the earlier ones also fit."""
    chosen: list[Trait] = []
    alike = (np.arange(k) != j).astype(float)  # how well the traits so far fit each other segment
    while candidates and len(chosen) < MOST_TRAITS:
        apart = np.array([abs(t.profile.deviations - t.profile.deviations[j]) for t in candidates])
        best = int(np.argmax([t.weight for t in candidates] * (apart @ alike)))
        chosen.append(candidates[best])
        alike /= 1 + apart[best] ** 4
        candidates = [t for t in candidates if t.profile.column != chosen[-1].profile.column]
    return sorted(chosen[:2], key=lambda trait: trait.word == "middling") + chosen[2:]


def _trait(profile: Profile, j: int) -> Trait | None:
    shown, counts = profile.shown, profile.counts
    if not 0 < counts[j] < counts[-1] or (profile.explained < FAINT and abs(profile.deviations[j]) < 1):
        return None
    side = np.sign(profile.standing[j])
    apart = abs(profile.standing[j]) / (1 - counts[j] / counts[-1])  # from the other rows, not from all
    others, other_means = np.delete(shown[:-1], j), np.delete(profile.means[:-1], j)
    if apart < NOTABLE:
        room = min(profile.standing.max(), -profile.standing.min())  # other segments must lie on both sides
        if room < NOTABLE or profile.is_share or not np.nanmin(others) < shown[j] < np.nanmax(others):
            return None
        return Trait(profile, "middling", "mid", 0.7 * min(room, 1) * profile.explained)
    if profile.statistic == "share" and side < 0:
        apart /= 2  # what a segment is says more than what it is not
    words = ("highest", "higher", "high") if side > 0 else ("lowest", "lower", "low")
    top = np.nanmax(side * others)
    if side * shown[j] > top and side * profile.means[j] > np.nanmax(side * other_means):
        return Trait(profile, words[0 if len(others) > 1 else 1], words[2], apart)
    if side * (shown[j] - shown[-1]) >= NEAR_THE_TOP * (top - side * shown[-1]):
        return Trait(profile, words[1], words[2], 0.9 * apart)
    return Trait(profile, words[1], "above-average" if side > 0 else "below-average", 0.7 * apart)


def _in_a_name(trait: Trait, j: int, labels: Mapping[str, str]) -> str:
    profile, more = trait.profile, trait.word.startswith("high")
    if not profile.is_share:
        return f"{trait.brief} {labels[profile.column]}"
    share, what = profile.values[j], f"{labels[profile.column]} = {profile.level}"
    if share == more:  # all of them, or none
        return f"{'always' if more else 'never'} {what}"
    return f"mostly {what}" if more and share > 0.5 else f"{'more' if more else 'less'} often {what}"


def _size_of_difference(profile: Profile) -> float:
    overall = profile.values[-1]
    return np.sqrt(profile.explained * (overall * (1 - overall) if profile.is_share else PLAIN_SHARE**2))


def _beyond_chance(profile: Profile, tries: int) -> bool:
    """Whether chance would give so large a difference, in any of `tries` profiles, less than once in 20."""
    freedom, surprise = np.count_nonzero(profile.counts[:-1]) - 1, np.log(20 * tries)
    limit = freedom + 2 * np.sqrt(freedom * surprise) + 2 * surprise  # Laurent and Massart's, for chi-squared
    differs = freedom > 0 and np.nanmin(profile.shown[:-1]) < np.nanmax(profile.shown[:-1])
    return bool(differs and profile.explained > FAINT / 2 and profile.counts[-1] * profile.explained > limit)


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
