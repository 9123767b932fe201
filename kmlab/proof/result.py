"""What a proof says, in numbers and in words."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Context

from ..engine import Array
from ..result import Fit

WEAK = 0.05  # unlucky runs of plain Lloyd are often nearer to the best than this


@dataclass(frozen=True, eq=False)
class Proof:
    fit: Fit
    lower: float  # no clustering into as many groups has a lower SSE
    prices: Array  # (n,): lower <= sum(weights * prices) - k * the most that any centre collects
    target: float  # the gap that was asked for

    @property
    def gap(self) -> float:
        """The largest share of the fit's SSE that another clustering could save."""
        return 1 - self.lower / self.fit.sse if self.fit.sse else 0.0

    @property
    def weak(self) -> bool:
        """Whether the gap is too wide to say much about the fit."""
        return self.gap > WEAK

    @property
    def within(self) -> str:
        """The gap, or the target if it was met, as a percentage that is rounded up to two digits."""
        share = self.target if self.gap <= self.target <= WEAK else self.gap
        return f"{Context(2, ROUND_CEILING).create_decimal(f'{100 * share:.12g}'):f}%"

    @property
    def verdict(self) -> str:
        """How strong the proof is, in a sentence or two."""
        k = len(self.fit.centers)
        rival = f"no clustering into {k} group{'s' * (k > 1)}"
        claim = f"{rival} has an SSE more than {self.within} lower"
        if self.gap == 0:
            return f"Proved: {rival} has a lower SSE."
        if self.lower == 0:
            return "Nothing was proved within the work allowed. This clustering may still be the best."
        if self.weak:
            return f"The proof is weak: it shows only that {claim}. That need not mean a poor fit."
        return f"Proved: {claim}."

    def __repr__(self) -> str:
        return f"<Proof for an SSE of {self.fit.sse:.6g}. {self.verdict}>"
