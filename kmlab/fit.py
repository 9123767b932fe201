"""kmeans(): checks its input and owns every default."""

from dataclasses import replace

from numpy.typing import ArrayLike

from . import seeding
from .engine.partition import Partition
from .engine.points import column_names, whole_number
from .engine.progress import WORTH_WATCHING, with_progress
from .lloyd import lloyd
from .result import Fit, by_size, collect, renumbered
from .search import search as search_from
from .search.warm_up import warm_up

MAX_ITER = 10_000


def kmeans(
    X: ArrayLike,
    k: int,
    init: str | ArrayLike = "k-means++",
    search: bool = True,
    weights: ArrayLike | None = None,
    max_iter: int = MAX_ITER,
    seed: seeding.Seed = 0,
    trace: bool = False,
    progress: bool = True,
) -> Fit:
    """Split the rows of X into k clusters with the least sum of squared distances to their means.

    X         n x d numbers; a flat list is one column. It is never changed.
    init      "k-means++", "random", "box", "first", or a k x d array. With an array, cluster j is the one
              that began at row j; otherwise clusters are numbered by falling size, ties by centre.
    search    look beyond the local optimum. False is plain Lloyd from the start.
    weights   n numbers; a row of weight 2 counts as two rows.
    max_iter  the most passes over the rows; `converged` is False if they were too few.
    seed      the same seed gives the same result, with any number of threads.
    trace     keep every pass in `steps`.
    progress  count the passes on screen once a fit has taken two seconds.
    """
    max_iter = whole_number(max_iter, "max_iter", 1)
    warm_up()
    rng = seeding.generator(seed) if search or isinstance(init, str) else None
    points, (start,) = seeding.prepare(X, k, init, rng, weights)
    partition = Partition(points, k)
    passes = search_from(partition, start, rng) if rng and search else lloyd(partition, start)
    if progress and partition.full_pass > WORTH_WATCHING:
        passes = with_progress(passes, "k-means", "passes")
    fit = collect(partition, passes, max_iter, trace, column_names(X))
    return _finished(fit, partition, max_iter, renumber=isinstance(init, str))


def _finished(fit: Fit, partition: Partition, max_iter: int, renumber: bool) -> Fit:
    """New numbers, or the last update's rounding, can break a tie the other way. Then the loop goes on."""
    while True:
        if renumber:
            order = by_size(fit.centers, partition.masses)
            fit = renumbered(fit, order)
            partition.renumber(order, fit.labels)
        if not partition.assign(fit.centers):
            return fit
        if fit.n_iter == max_iter:
            return replace(fit, labels=partition.snapshot(), converged=False)
        more = collect(
            partition, lloyd(partition, fit.centers), max_iter - fit.n_iter, bool(fit.steps), fit.columns
        )
        fit = replace(more, n_iter=fit.n_iter + more.n_iter, steps=fit.steps + more.steps)
