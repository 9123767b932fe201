"""A table's columns -> points -> named, described and saved segments."""

from .clustering import Clustering, cluster
from .model import Assignment, Model, load

__all__ = ["Assignment", "Clustering", "Model", "cluster", "load"]
