"""A table's columns -> points -> named, described and saved segments."""

from .clustering import Clustering, cluster

__all__ = ["Clustering", "cluster"]
