"""A notebook's results, kept as a cell output that nbval compares and `kmlab run` collects."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

MIME = "application/vnd.kmlab.results+json"
FILM = "application/vnd.kmlab.film+html"  # a player that needs no kernel, beside a widget's picture
FILMS_WANTED = "KMLAB_FILMS"  # `kmlab run` sets this variable: only its pages show films
DIGITS = 10  # the last bits of a float differ between processors, and nbval would see them


def record(claims: Sequence[Mapping[str, str]] = (), **results: Any) -> None:
    """Record results (numbers, text, or lists and dicts of them) as columns of `results.csv`.

    `claims` are the rows of "the tutorial says / we measure": `[{"says": ..., "measured": ...}]`.
    """
    from IPython.display import display

    if not all(isinstance(claim, Mapping) and set(claim) == {"says", "measured"} for claim in claims):
        raise ValueError('claims must be a list of {"says": ..., "measured": ...}')
    results = {name: _plain(value, name) for name, value in results.items()}
    lines = [f"{name} = {value!r}" for name, value in results.items()]
    lines += [f"\nThe tutorial says: {c['says']}\nWe measure:        {c['measured']}" for c in claims]
    bundle = {"results": results, "claims": _plain(claims, "claims")}
    display({MIME: bundle, "text/plain": "\n".join(lines).strip()}, raw=True)


def _plain(value: Any, name: str) -> Any:
    """`value` in JSON's types, which have no NaN or infinity: those become None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case float():
            return float(f"{value:.{DIGITS}g}") if math.isfinite(value) else None
        case None | int() | str():
            return value
        case Mapping():
            return {str(key): _plain(item, name) for key, item in value.items()}
        case list() | tuple() | range():
            return [_plain(item, name) for item in value]
    raise ValueError(f"cannot record {name}: a {type(value).__name__} is not a number, text, list or dict")
