"""Sliders over the real solver. Each view also leaves a picture for readers with no kernel."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
