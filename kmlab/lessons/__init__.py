"""What the notebooks need beside the algorithm: their inputs, computed prose, and the exercises' checks."""

from .exercises import Exercises
from .inputs import photo, points
from .words import how_good, say

__all__ = ["Exercises", "how_good", "photo", "points", "say"]
