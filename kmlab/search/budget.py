"""How hard the search tries. Effort is counted in work, never by the clock, so a seed gives one result.

Work is in the units of `engine/threads.py`. docs/solver.md says what each stage gains.
"""

# Relocations
PATIENCE = 30  # failed tries in a row, for each centre, that end a climb: iris at k=10 needs this many
PATIENT_K = 10  # with more centres the aimed tries do the work, so the patience grows no further
HOPE = 30.0  # a try is dropped when this many more sweeps like its last would still leave it behind
LEAST_GAIN = 1e-9  # as a share of the SSE; less may be rounding
FIRST_CHOICES = 2  # the first try picks among this many of the likeliest centres and clusters...
WIDENING = 3  # ...and every so many tries add one, as the likeliest have then failed

# Restarts
RESTARTS = 20  # an ending that one start in five finds is then missed once in a hundred times
RESTART_PATIENCE = 1 / 4  # of the first climb's; many short climbs beat a few long ones
RESTART_SHARE = 1 / 8  # of the budget, for the same reason
RESTART_PASSES = 10  # k-means++ and its first pass cost about this many
MANY_K = 48  # from here on, going on beats starting again, and the first climb may spend the whole budget
LEAST_FIRST_SHARE = 1 / 4

# Small data
FLOOR, FLOOR_K = 1.5e7, 20  # about 0.5 ms for each centre, up to so many: tiny data can afford to be sure
LEAST_SWEEPS = 100  # over all rows and centres
SWEEPS_PER_PASS = 22  # a long descent marks overlapping groups, which have more optima
ROUND_WORK = 1e6  # the Python around each round of tries
ROW_WORK = 30  # to work out a row's error, for each column
POLISH_SWEEPS = 10_000  # real moves end long before; rounding could go on for ever

# Large data
SCOUTING_PASSES = 2  # before the summary: they show which rows are badly served
LEAST_CELLS, CELLS_EACH = 512, 64  # fewer for each cluster hide small groups that touch large ones
ROWS_PER_CELL, LEAST_CELLS_EACH = 16, 16  # smaller cells would save little over the rows themselves
FLAT_D = 3  # with more columns a site is a noisy row, and its cell mixes groups until a second pass
NUDGE = 0.02  # of a site towards its centre. It breaks the ties of gridded data, which are slow to settle
BLOCK = 2**20  # values copied at a time
CLIMB_PASSES = 20  # the climb may cost the floor and this many passes over the rows
MOMENTUM = 0.95  # carries the centres along the flat valleys of data with no groups
STRIDE = 8  # passes between looks at the SSE, each of which costs half a pass
MOST_STRIDES = 25
STALL = 1e-5  # a stride that gains less than this share ends the roll
CATCH_UP = 4  # a rival is dropped when this many more strides like its last would still leave it behind
LONG_ROLL = 3  # strides; it marks data with no groups, whose optima the summary cannot rank
RIVALS = 2  # fresh starts on such data. Each halves the risk of ending 0.1% above the best of ten...
RIVAL_K, RIVAL_D = 8, 24  # ...but with fewer centres there is no time, and with more columns little to gain


def patience(k: int) -> int:
    return PATIENCE * min(k - 1, PATIENT_K)


def first_share(k: int) -> float:
    """The first climb's share of the budget."""
    return min(1.0, LEAST_FIRST_SHARE + (1 - LEAST_FIRST_SHARE) * k / MANY_K)


def for_rows(sweep: float, k: int, passes: int) -> float:
    """The work that all climbs on small data may take, given that of a sweep and Lloyd's passes."""
    return FLOOR * min(k - 1, FLOOR_K) + max(LEAST_SWEEPS, SWEEPS_PER_PASS * passes) * sweep


def for_summary(full_pass: float, k: int) -> float:
    return FLOOR * min(k - 1, FLOOR_K) + CLIMB_PASSES * full_pass


def cell_passes(d: int) -> int:
    return 1 if d <= FLAT_D else 2


def cell_count(n: int, k: int) -> int:
    return min(max(LEAST_CELLS, CELLS_EACH * k), max(n // ROWS_PER_CELL, LEAST_CELLS_EACH * k))


def rivals(k: int, d: int) -> int:
    return RIVALS if k >= RIVAL_K and d <= RIVAL_D else 0
