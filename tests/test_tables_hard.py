"""Tables that invite a confident wrong reading: totals, codes, stray quotes, names that mislead."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kmlab.tables import match_columns, read_table, select_columns

HARD = Path(__file__).parent / "data" / "hard_tables"
XY = ["x", "y"]


def text(content, **options):
    return read_table(io.BytesIO(content.encode()), **options)


@pytest.mark.parametrize(
    ("name", "options", "rows", "names"),
    [
        ("total_in_a_title.csv", {}, 6, ["oscars", "gross"]),
        ("average_as_a_rating.csv", {}, 6, XY),
        ("summary_rows.csv", {}, 60, XY),
        ("ditto_marks.csv", {"quote": "none"}, 6, XY),
        ("ditto_marks.csv", {"quote": '"'}, 4, XY),
        ("inch_marks.csv", {"quote": "none"}, 60, XY),
        ("below_limit.csv", {}, 120, ["lead", "ph"]),
        ("rounding_noise.csv", {}, 120, ["length"]),
        ("close_coordinates.csv", {}, 150, ["latitude", "longitude"]),
        ("names_that_end_in_id.csv", {}, 60, ["uric_acid", "lipid", *XY]),
        ("names_like_dates.csv", {}, 60, ["heart_rate_target", "spend_last_month", "sales_start", "x"]),
        ("grams_like_years.csv", {}, 60, ["weight_g", "y"]),
        ("year_month.csv", {}, 60, XY),
        ("street_address.csv", {}, 60, XY),
        ("customer_numbers.csv", {}, 60, XY),
        (
            "survey_export.csv",
            {},
            120,
            ["Duration (in seconds)", "LocationLatitude", "LocationLongitude", "Q1", "Q2", "Q3", "Q4"],
        ),
    ],
)
def test_rows_and_measurements(name, options, rows, names):
    table = read_table(HARD / name, **options)
    assert (len(table.cells), select_columns(table).names) == (rows, names)


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("three_decimals.csv", "'10.125'.*--decimal"),
        ("dot_thousands.tsv", "'2.010'.*--decimal"),
        ("ditto_marks.csv", "row 3, '\",1.2,2.3'.*--quote none"),
        ("inch_marks.csv", "row 7, '\"Big.*--quote none"),
    ],
)
def test_where_two_readings_fit_the_user_is_asked(name, question):
    with pytest.raises(ValueError, match=question):
        read_table(HARD / name)


def test_limits_are_numbers_but_brackets_are_categories():
    assert read_table(HARD / "below_limit.csv").columns["lead"].values[:2].tolist() == [0.4, 5.34]
    table = text("a,b,c\n" + "<=50K,0,> 90\n>50K,3+,7.5\n<=50K,1,≤2\n" * 3)
    assert table.columns["a"].kind == "flag" and not table.columns["a"].numeric
    assert [table.columns[name].values[:3].tolist() for name in "bc"] == [[0, 3, 1], [90, 7.5, 1]]


@pytest.mark.parametrize(("name", "code"), [("code_999.csv", -999), ("code_99.csv", 99)])
def test_codes_are_missing_unless_that_is_turned_off(name, code):
    written, table = pd.read_csv(HARD / name), read_table(HARD / name)
    np.testing.assert_array_equal([c.values for c in table.columns.values()], written.mask(written == code).T)
    assert any(decision.choice.startswith(f"{code} counts as missing") for decision in table.decisions)
    for off in (False, "none", ["none"]):
        columns = read_table(HARD / name, missing=off).columns.values()
        np.testing.assert_array_equal([column.values for column in columns], written.T)


@pytest.mark.parametrize(
    ("others", "odd", "is_code"),
    [
        (range(1, 6), [97, 98, 99], True),
        (range(1, 6), [-9, 99], True),
        ([0, 1], [9], True),
        (range(18, 80), [-1, 999], True),
        (range(2, 1500), [-200], True),
        (np.linspace(-20, 35, 99), [999.9, -9.99e30], True),
        (range(1, 9), [9], False),
        (range(18, 80), [99], False),
        (range(9), [-1], False),
        (range(-50, 50), [-99], False),
        (range(60, 120), [0], False),
        ([10, 25], [99], False),
    ],
)
def test_a_code_lies_far_from_the_rest(others, odd, is_code):
    values = np.r_[odd, np.resize(list(others), 2000), odd]
    assert np.isnan(read_table(values).columns["column 1"].values).sum() == 2 * len(odd) * is_code


def test_outliers_that_do_not_repeat_are_no_codes():
    assert read_table(np.r_[-44, np.resize(range(16, 40), 60), -2]).columns["column 1"].codes == []


def test_named_codes():
    table = text("a,b\n0,2.5\n1.5,refused\n2.5,0.0\n3.5,1\n", missing=[0, "refused"])
    np.testing.assert_array_equal(
        [c.values for c in table.columns.values()], [[np.nan, 1.5, 2.5, 3.5], [2.5, np.nan, np.nan, 1]]
    )
    assert select_columns(table).decisions == []


def groups(seed):
    rng = np.random.default_rng(seed)
    return [rng.normal([50, -20, 900], [20, 30, 300], (rng.integers(3, 15), 3)).round(1) for _ in range(4)]


SUMMARIES = {
    "sum": lambda X: [X.sum(0)],
    "mean": lambda X: [X.mean(0)],
    "sums and a mean": lambda X: [[X[:, 0].sum(), X[:, 1].mean(), X[:, 2].sum()]],
    "describe": lambda X: pd.DataFrame(X).describe().to_numpy(),
    "extremes and median": lambda X: [X.min(0), X.max(0), np.median(X, 0)],
}


def kept(rows, label=lambda i: f"строка {i}"):
    table = text(
        "что,a,b,c\n" + "".join(f"{label(i)},{a:.2f},{b:.2f},{c:.2f}\n" for i, (a, b, c) in enumerate(rows))
    )
    return np.column_stack([table.columns[name].values for name in "abc"])


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("summary", SUMMARIES)
def test_statistics_at_either_end_go_in_any_language(summary, step):
    for seed in range(3):
        X = np.vstack(groups(seed))
        np.testing.assert_array_equal(kept(np.r_[X, SUMMARIES[summary](X)][::step]), X[::step])


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("summary", ["sum", "mean"])
def test_subtotals_of_every_level_go(summary, step):
    def closed(parts, rows):
        return np.r_[np.vstack(parts), SUMMARIES[summary](np.vstack(rows))]

    for seed in range(3):
        parts = groups(seed)
        towns = [closed([part], [part]) for part in parts]
        regions = [closed(towns[:2], parts[:2]), closed(towns[2:], parts[2:])]
        for rows in (closed(towns, parts), closed(regions, parts)):
            np.testing.assert_array_equal(kept(rows[::step]), np.vstack(parts)[::step])


def test_a_total_sorted_in_among_the_rows_goes_and_so_does_one_that_counts_more():
    X = np.vstack(groups(0))
    np.testing.assert_array_equal(kept(np.insert(X, 7, X.sum(0), axis=0)), X)
    np.testing.assert_array_equal(
        kept([*X, abs(X).sum(0) * 2], lambda i: "Total" if i == len(X) else "shop"), X
    )


CHANCE = {
    "ratings": lambda rng, shape: np.clip(
        rng.normal(3, 1.5, (shape[0], 1)) + rng.normal(0, 0.6, shape), 1, 5
    ).round(),
    "sparse counts": lambda rng, shape: rng.poisson(0.4, shape),
    "prices": lambda rng, shape: rng.choice([0, 4.99, 9.98, 14.97], shape),
    "steps": lambda rng, shape: np.outer(range(shape[0]), rng.uniform(1, 9, shape[1]).round(2)),
    "repeats": lambda rng, shape: np.repeat(rng.normal(50, 9, shape).round(2), 3, axis=0),
    "skewed": lambda rng, shape: rng.lognormal(4, 2, shape).round(),
}


@pytest.mark.parametrize("kind", CHANCE)
def test_rows_that_add_up_by_chance_stay(kind):
    rng = np.random.default_rng(0)
    for shape in [(n, d) for n in (5, 12, 200) for d in (1, 2, 3, 20)]:
        assert read_table(CHANCE[kind](rng, shape), missing=False).decisions == []


@pytest.mark.parametrize("top", ["1,2,3\nname,x,y", "0,1,2\nname,x,y", "name,x,y\n1,2,3"])
def test_a_row_of_column_numbers_is_neither_names_nor_data(top):
    table = text(top + "\n" + "".join(f"n{i},{i * 7 % 11}.5,{i * i}\n" for i in range(12)))
    assert (list(table.columns), len(table.cells)) == (["name", "x", "y"], 12)


@pytest.mark.parametrize(
    ("top", "row", "names"),
    [
        ('"",dat', "{i},{x}", ["column 1", "dat"]),
        (",class,sex", "{i},first,male", ["column 1", "class", "sex"]),
        (",1,2", "n{i},{x},{i}", ["column 1", "1", "2"]),
        ("region,a,b,c\nA,1,2,3", "n{i},{x},7{x},2{x}", ["region", "a", "b", "c"]),
        ("|name|x|\n|---|--:|", "|n{i}|{x}|", ["name", "x"]),
        ("name,x\nname,x", "n{i},{x}", ["name", "x"]),
    ],
)
def test_more_headers(top, row, names):
    table = text("\n".join([top, *(row.format(i=i + 1, x=i * 7 % 11 + 10.5) for i in range(12))]))
    assert (list(table.columns), len(table.cells)) == (names, 12)


@pytest.mark.parametrize("header", ["colour;size\n", ""])
def test_a_table_of_words_is_clustered_on_its_categories(header):
    table = text(header + "red;big\nblue;small\nred;none\ngreen;?\n" * 3)
    assert len(table.cells) == 12 and select_columns(table).names == list(table.columns)
    assert table.categories(list(table.columns)[1]).tolist()[:4] == ["big", "small", "none", np.nan]


def test_categories_are_alike_from_a_file_and_a_frame():
    sources = text("a,b\n1,5\n2.0,6\n,8\n"), read_table(pd.DataFrame({"a": [1, 2, np.nan]}))
    assert [table.categories("a").tolist() for table in sources] == [["1", "2", np.nan]] * 2


def later(first, content):
    schema = json.loads(json.dumps(first.schema(select_columns(first).names)))
    table = text(content, like=schema)
    return [table.columns[name].values.tolist() for name in match_columns(table, schema)]


def test_new_rows_are_read_as_the_first_were():
    first = text("a;b\n" + "".join(f"{i},5;{-999 if i < 2 else i * i}\n" for i in range(12)))
    np.testing.assert_array_equal(later(first, "B;a\n-999;1,250\n"), [[1.25], [np.nan]])
    with pytest.raises(ValueError, match="no column b"):
        later(first, "a;c\n1;2\n")
    with pytest.raises(ValueError, match="'b' held numbers"):
        later(first, "a;b\n1;low\n2;high\n")


def test_new_rows_in_other_units_are_refused():
    kilograms = read_table(HARD / "mass_kg.csv")
    assert later(kilograms, "y,m\n1,2 kg\n") == later(kilograms, "y,m\n1,2\n") == [[2], [1]]
    with pytest.raises(ValueError, match="'m' was in 'kg', but the new rows are in 'g'"):
        later(kilograms, (HARD / "mass_g.csv").read_text("utf-8"))
    with pytest.raises(ValueError, match="was in '%'"):
        later(text("a,b\n40%,1.5\n75%,2.5\n"), "a,b\n0.4,1.5\n")


@pytest.mark.parametrize(
    ("name", "rows", "count", "among"),
    [
        ("Country-data.csv", 167, 9, "gdpp"),
        ("credit_cards.csv", 8950, 17, "TENURE"),
        ("bfi.csv", 2800, 25, "A1"),
        ("marketing_campaign.csv", 2240, 15, "Kidhome"),
        ("AirQualityUCI.csv", 9357, 12, "CO_GT"),
        ("ecoli.arff", 336, 7, "alm2"),
        ("SSDSE-C-2025.csv", 48, 226, "LA03"),
        ("penguins.parquet", 344, 4, "body_mass_g"),
    ],
)
def test_public_tables(reference_data, name, rows, count, among):
    table = read_table(reference_data / "tables" / name)
    names = select_columns(table).names
    assert (len(table.cells), len(names)) == (rows, count) and among in names
    if name == "AirQualityUCI.csv":
        assert np.nanmean(table.columns["CO_GT"].values) == pytest.approx(2.15, abs=0.01)
        assert min(np.nanmin(table.columns[name].values) for name in names) > -2
    if name == "SSDSE-C-2025.csv":
        assert table.cells["City"][1] == "札幌市"
