"""Sentences that depend on the results, and so stay true when the parameters change."""

import numpy as np

from kmlab.result import Fit


def say(markdown: str) -> None:
    """Show a sentence as the notebook's own prose."""
    from IPython.display import display

    display({"text/markdown": markdown, "text/plain": markdown}, raw=True)


def how_good(X: np.ndarray, best: Fit) -> str:
    return f"The best clustering found has SSE {best.sse:.5g}."
