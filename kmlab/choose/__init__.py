"""Which k."""

from .choice import Choice, Verdict, choose_k, stability

__all__ = ["Choice", "Verdict", "choose_k", "stability"]
