from .live import Live as Live
