from . import explain as explain
from .select import read_points as read_points
from .table import Table as Table
from .table import read_table as read_table
