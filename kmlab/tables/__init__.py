"""From a user's file to explained clusters: formats, layout, table, prepare, clustering, explain, write."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
