"""Sentences that depend on the results, and so stay true when the parameters change."""

import numpy as np

from kmlab.proof import assess
from kmlab.result import Fit


def say(markdown: str) -> None:
    """Show a sentence as the notebook's own prose."""
    from IPython.display import display

    display({"text/markdown": markdown, "text/plain": markdown}, raw=True)


def how_good(X: np.ndarray, best: Fit) -> str:
    """What a moment's work can prove about a fit. On large data that is nothing, and it says so."""
    return f"The best clustering found has SSE {best.sse:.5g}. {assess(X, best).verdict}"
