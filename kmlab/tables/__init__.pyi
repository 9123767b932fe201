from . import explain as explain
from .clustering import Clustering as Clustering
from .clustering import cluster as cluster
from .prepare import read_points as read_points
from .table import Table as Table
from .table import read_table as read_table
