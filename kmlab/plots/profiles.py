"""A table's segments as a map and as profiles, under the table's own column names."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from kmlab.plots.colors import INK, color
from kmlab.plots.points import draw_points
from kmlab.plots.style import Picture, styled

if TYPE_CHECKING:
    from kmlab.segments import Clustering

MOST_LINES = 20
MOST_WITH_FIGURES = 8  # segments; beyond that the figures do not fit


@styled()
def cluster_map(result: Clustering) -> Picture:
    """The rows, coloured by segment: in their own units if there are two columns or one, else flattened."""
    picture, layout = Picture(7, 4.4, "none"), result.map  # fixed margins are twice as quick under a slider
    left = 0.06 + 0.012 * max((len(text) + 1 for _, text in layout.y.ticks), default=0)
    ax = picture.add_axes((left, 0.11, 0.97 - left, 0.87), xlim=(0, 1), ylim=(0, 1))
    ax.set(xlabel=layout.x.title, ylabel=layout.y.title)
    for axis, ticks in ((ax.xaxis, layout.x.ticks), (ax.yaxis, layout.y.ticks)):
        axis.set_ticks([at for at, _ in ticks], [text for _, text in ticks])
    draw_points(ax, layout.dots, layout.labels, 2)
    for j, center in layout.centers.items():
        badge = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": color(j), "linewidth": 1.5}
        size = 10 if result.k < 20 else 6
        ax.annotate(str(j), (center[0], center[1]), ha="center", va="center", size=size, bbox=badge)
    picture.alt = layout.caption
    return picture


@styled()
def cluster_profiles(result: Clustering) -> Picture:
    """Each segment's figure in the columns that differ most, coloured by how far it stands from the rest."""
    profiles = result.most_telling(result.own_profiles, MOST_LINES)
    titles = [f"{p.title(result.short_names[p.column])}, {p.statistic}" for p in profiles]
    standing = np.array([profile.standing for profile in profiles])
    picture = Picture(min(8, 4.2 + 0.9 * result.k), max(2.4, 1.1 + 0.3 * len(profiles)))
    ax = picture.add_subplot(xlabel="cluster")
    image = ax.imshow(standing, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto")
    picture.colorbar(image, label="standard deviations\nfrom all segments").outline.set_visible(False)
    ax.set_xticks(range(0, result.k, result.k // 20 + 1))
    ax.set_yticks(range(len(profiles)), titles)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    if len(profiles) < len(result.own_profiles):
        ax.set_title(f"The {len(profiles)} of {len(result.own_profiles):,} lines that differ most")
    if result.k <= MOST_WITH_FIGURES:
        for (line, j), z in np.ndenumerate(standing):
            ink = "white" if abs(z) > 1.6 else INK
            ax.text(
                j, line, profiles[line].texts[j], ha="center", va="center", c=ink, size=8, in_layout=False
            )
    picture.alt = f"A grid of {result.k} segments by {'; '.join(titles)}. Red is high and blue is low."
    return picture
