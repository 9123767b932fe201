from .style import Picture as Picture
