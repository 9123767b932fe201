from .colours import Repainting as Repainting
from .limits import Weakness as Weakness
from .live import Live as Live
from .playback import player as player
from .playback import replay as replay
from .playground import Playground as Playground
from .table import TableExplorer as TableExplorer
