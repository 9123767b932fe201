"""Large data as the means and masses of small cells, which stand for the rows far better than a sample."""

import numpy as np

from ..engine import Array
from ..engine.partition import Partition
from ..engine.points import Points, as_matrix
from ..engine.sample import telling_rows
from ..engine.threads import map_threads
from . import budget


def summary(partition: Partition, centers: Array, rng: np.random.Generator) -> tuple[Points, Array]:
    """The cells, and the cluster of each.

    No cell crosses a border, so whatever lowers the cells' SSE lowers that of the rows by as much.
    """
    points, labels = partition.points, partition.labels
    chosen = telling_rows(partition, centers, budget.cell_count(len(labels), partition.k), rng)[0]
    sites, owners = points.X[chosen].astype(np.float64), labels[chosen]
    sites += rng.uniform(0, budget.NUDGE, (len(sites), 1)) * (centers[owners] - sites)

    def cut(j: int) -> tuple[Array, Array]:
        return _cells(
            points, np.flatnonzero(labels == j), sites[owners == j] if j in owners else centers[[j]]
        )

    means, masses = zip(*map_threads(cut, range(partition.k)), strict=True)
    clusters = np.arange(partition.k).repeat([len(mass) for mass in masses])
    return points._replace(X=as_matrix(np.vstack(means), "X"), weights=np.concatenate(masses)), clusters


def _cells(points: Points, rows: Array, sites: Array) -> tuple[Array, Array]:
    """Share these rows out among the sites, a block at a time, so that the data is never copied whole."""
    pulls, masses = np.zeros_like(sites), np.zeros(len(sites))
    for block in np.array_split(rows, 1 + len(rows) * sites.shape[1] // budget.BLOCK):
        cells, means = Partition(points.take(block), len(sites)), sites
        for _ in range(budget.cell_passes(sites.shape[1])):
            cells.assign(means)
            means = cells.update()
        pulls += np.nan_to_num(means - sites) * cells.masses[:, None]
        masses += cells.masses
    used = masses > 0
    return sites[used] + pulls[used] / masses[used, None], masses[used]
