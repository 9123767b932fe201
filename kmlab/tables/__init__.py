"""A file into named columns, and back: formats, layout, numbers, totals, missing, columns, select, write."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
