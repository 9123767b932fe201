"""Whether the borders between clusters run through valleys, where the rows thin out, or through a crowd."""

import numpy as np

from ..engine import Array

WINDOW = 0.2  # rows are counted this far around a place, as a share of the way between two centres
SCATTER = 0.8  # the variance of such a count over its mean, as nearer rows count for more
NATURAL = 2.1  # standard errors of sag that make one border natural
SURE_SAG, SURE_DIP = 6.0, 2.3  # and those of all borders together that shapeless data does not reach
SHALLOW, DEEP = 0.25, 0.75  # depths of a valley, as shares of its lower side
DRAG = 5  # the depth of a false valley for each unit of the centres' sampling error, from simulated noise
LEAST_GROUP = 10  # rows; with fewer, wide gaps come by luck


class Borders:
    """Counts of rows along the line between each two neighbouring centres: at both ends and in the middle.

    Across uniform or Gaussian data such counts never *sag*: the middle is at least the geometric mean of
    the ends. Across any one cloud, however skewed, they never *dip*: the middle is at least the lesser end.
    """

    def __init__(self, X: Array, centers: Array, worth: float) -> None:
        """`worth` is the evidence in one row: less than 1 where rows are copies."""
        k, far = len(centers), _squared_distances(X, centers)
        apart, labels = _squared_distances(centers, centers), far.argmin(axis=1)
        own = np.eye(k, dtype=bool)[labels]
        self.sizes = own.sum(axis=0)
        second = np.where(own, np.inf, far).argmin(axis=1)
        facing = np.bincount(labels * k + second, None, k * k).reshape(k, k)
        # A cluster's neighbours are those that a quarter of its rows face, or else the one that most do.
        near = facing >= np.minimum(self.sizes / 4, facing.max(axis=1)).clip(1)[:, None]
        self.pairs = i, j = np.nonzero(np.triu(near | near.T, 1))

        row, other = np.nonzero((near | near.T)[labels])
        home = labels[row]
        way = (far[row, other] - far[row, home]) / (2 * apart[home, other])  # 0 at the border, 0.5 at home
        # Clusters taper towards their borders, which would pass for a valley. So count only the rows that
        # would meet no third cluster if they slid straight to the border.
        met = (far[row] + way[:, None] * (apart[other] - apart[home])).argmin(axis=1)
        counts = worth * ((met == home) | (met == other))
        nearness = (1 - ((way - [[0.5], [0]]) / WINDOW) ** 2).clip(0) * counts
        end, middle = (np.bincount(home * k + other, counted, k * k).reshape(k, k) for counted in nearness)
        self.ends, self.middle = np.array([end[i, j], end[j, i]]), middle[i, j] + middle[j, i]
        self.variance = SCATTER * (self.middle + self.ends.sum(axis=0) / 4)  # of the sag
        self.sag = np.sqrt(self.ends.prod(axis=0)) - self.middle
        self.natural = self.sag > NATURAL * np.sqrt(self.variance)
        # With many columns and few rows, each row drags its centre along, which opens a false valley.
        wobble = np.bincount(labels, far[own], k) / (self.sizes * (self.sizes - 1)).clip(1)
        self.false_dip = DRAG * (wobble[i] + wobble[j]) / worth / apart[i, j]

    @property
    def sure(self) -> bool:
        """Whether the valleys, taken together, are deep enough to matter and beyond luck."""
        lesser, middle = self.ends.min(axis=0), self.middle.sum()
        dip = lesser @ (1 - self.false_dip) - middle
        return bool(
            middle < (1 - SHALLOW) * lesser.sum()
            and self.sag.sum() > SURE_SAG * np.sqrt(self.variance.sum())
            and dip > SURE_DIP * np.sqrt(SCATTER * (lesser.sum() + middle))
        )

    @property
    def empty(self) -> bool:
        """Whether few rows lie on any border."""
        return bool((self.middle <= (1 - DEEP) * self.ends.min(axis=0)).all())

    @property
    def clusters(self) -> float:
        return _effective_number(self.sizes)

    @property
    def groups(self) -> float:
        """How many clusters are left when those with no natural border between them are joined."""
        group = np.arange(len(self.sizes))
        for i, j in np.transpose(self.pairs)[~self.natural]:
            group[group == group[i]] = group[j]
        return _effective_number(np.bincount(group, self.sizes))


def column_groups(column: Array) -> list[Array]:
    """A column's values, split at its wide gaps if these dwarf the spread between them."""
    values = np.sort(column)
    gaps = np.diff(values)
    wide = np.flatnonzero(gaps > gaps.max(initial=0) / 3)
    if not 0 < len(wide) < len(values) / LEAST_GROUP:
        return [values]
    groups = np.split(values, wide + 1)
    plain = all(len(group) >= LEAST_GROUP and 4 * group.std() < gaps[wide].min() for group in groups)
    # The levels of a code or a count are no such groups, nor is a spike of zeros beside the rest.
    varied = sum(len(np.unique(group)) >= LEAST_GROUP for group in groups)
    return groups if plain and varied > 1 else [values]


def _squared_distances(X: Array, Y: Array) -> Array:
    return ((X * X).sum(axis=1)[:, None] - 2 * X @ Y.T + (Y * Y).sum(axis=1)).clip(1e-100)


def _effective_number(sizes: Array) -> float:
    """The number of equal parts that are as varied as these, so that a few stray rows count for little."""
    shares = sizes[sizes > 0] / sizes.sum()
    return float(np.exp(-shares @ np.log(shares)))
