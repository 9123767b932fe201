"""How far from the best a clustering can be.

The bound rests on `check.py` and `axes.py` alone. A fault in the search for prices could only weaken it.
"""

from .proving import assess, prove
from .result import Proof

__all__ = ["Proof", "assess", "prove"]
