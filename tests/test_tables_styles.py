"""Random tables in random styles are read back equal, or refused. They are never read as something else."""

import csv
import io

import numpy as np
import pyarrow as pa
import pytest

from kmlab.tables import read_table
from kmlab.tables.numbers import nulled

NAMES = ["weight", "Größe", "net income", "price, net", "q", "höhe (m)", "rate %"]
LABELS = ["Oslo", "St. Mary's", "a, b", 'the "best"', "x;y", "two\nlines", "Total Recall", "B52", "Zürich"]


def random_table(rng):
    """Its bytes, its numeric columns' names, and their values."""

    def pick(*options):
        return options[rng.integers(len(options))]

    n, d = pick(4, 9, 30, 120), pick(1, 2, 3, 6)
    separator, mark = pick(",", ";", "\t", "|"), pick(".", ".", ",")
    between = pick("", "", " ", "'", "," if mark == "." else ".")
    columns, values = [], []
    for _ in range(d):
        digits, scale, form = (
            pick(0, 1, 2, 3, 3, 5),
            10.0 ** rng.integers(0, 7),
            pick("{}", "{}", "{} kg", "{}%", "${}"),
        )
        if separator == "," and (between == "." or mark == ",") and digits in (0, 3):
            digits = 2  # by convention, a comma-separated file means 1.234 and "1,234" the English way
        x = pick(rng.uniform(1, 9, n), rng.normal(0, 1, n), rng.lognormal(0, 1, n))
        x, trim = (x * scale).round(digits), pick(True, False) and digits
        texts = [f"{value:,.{digits}f}" for value in x]
        texts = [text.rstrip("0").rstrip(".") if trim else text for text in texts]
        texts = [form.format(text.translate({ord(","): between, ord("."): mark})) for text in texts]
        if d > 1 and n > 4 and pick(True, False):
            x[gap := rng.integers(n)], texts[gap] = np.nan, pick("", "NA", "n/a", "-")
        columns.append(texts)
        values.append(x)
    # In a lone column, "net income" over "12 345" is a fair table of two.
    names = rng.choice(NAMES, d, replace=False).tolist() if d > 1 else ["Größe"]
    rows = [names, *map(list, zip(*columns, strict=True))]
    if pick(True, False):
        rows = [[pick(*LABELS) if i else "place", *row] for i, row in enumerate(rows)]
    rows = pick([], [], [["Annual report 2024"], []]) + rows + pick([], [], [[], ["Source: a survey"]])
    content = io.StringIO()
    style = {"lineterminator": pick("\n", "\r\n"), "quoting": pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)}
    csv.writer(content, delimiter=separator, **style).writerows(rows)
    return content.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16")), names, np.array(values)


@pytest.mark.parametrize("seed", range(3))
def test_equal_or_refused(seed):
    rng, refusals = np.random.default_rng(seed), 0
    for _ in range(100):
        content, names, values = random_table(rng)
        try:
            table = read_table(io.BytesIO(content), missing=False)
        except ValueError as error:
            assert " --" in str(error), content  # it names the option that settles it
            refusals += 1
        else:
            found = [table.columns[name].values for name in names if name in table.columns]
            assert np.array_equal(found, values, equal_nan=True), content
    assert refusals < 20


def test_blanking_a_gap_below_a_header_leaves_the_other_cells_as_they_are():
    cells = [f"{1000.25 + 37 * row**2}" for row in range(50)]
    column = pa.array(["a header of some length" * 9, "NA", *cells], pa.large_string())
    assert nulled(column[1:], ["NA"]).equals(pa.array([None, *cells], pa.large_string()))
