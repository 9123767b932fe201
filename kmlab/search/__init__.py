"""Getting past the place where Lloyd's loop stops."""

from .stages import search

__all__ = ["search"]
