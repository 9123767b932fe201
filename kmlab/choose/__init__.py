"""Which k."""

from .choice import Choice, choose_k, stability

__all__ = ["Choice", "choose_k", "stability"]
