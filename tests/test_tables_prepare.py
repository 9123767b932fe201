"""What kind each column is, which are chosen, and which cells are missing."""

import io

import numpy as np
import pandas as pd
import pytest

from kmlab.tables import read_points, read_table, select_columns

N = 300


def table_of(through_csv=True, **columns):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(columns).assign(a=rng.normal(size=N), b=rng.normal(size=N))
    return read_table(io.BytesIO(frame.to_csv(index=False).encode()) if through_csv else frame)


def prepared(through_csv=True, **columns):
    return select_columns(table_of(through_csv, **columns))


def sometimes(rng, values, share, other):
    return pd.Series(values, dtype=object).mask(rng.random(N) < share, other)


LEFT_OUT = [
    ("x", "ID", lambda rng: np.arange(N)),
    ("x", "ID", lambda rng: rng.permutation(N) + 1001),
    ("x", "ID", lambda rng: np.cumsum(rng.integers(1, 6, N))),
    ("x", "ID", lambda rng: rng.integers(2 * 10**9, 9 * 10**9, N)),
    ("CustomerID", "ID", lambda rng: rng.integers(1, 50, N)),
    ("userid", "ID", lambda rng: rng.choice(10**6, N, replace=False)),
    ("Order No.", "ID", lambda rng: rng.choice(10**6, N, replace=False)),
    ("学号", "ID", lambda rng: rng.choice(10**6, N, replace=False)),
    ("ZIP", "code", lambda rng: rng.integers(10000, 99999, N)),
    ("x", "leading zeros", lambda rng: [f"{v:05}" for v in rng.integers(1000, 30000, N)]),
    ("x", "name for each row", lambda rng: [f"P{i}" for i in range(N)]),
    ("x", "text", lambda rng: rng.choice(["a", "b"], N)),
    ("x", "text", lambda rng: rng.random(N) > 0.5),
    ("x", "text", lambda rng: [f"{i}{letter}" for i, letter in enumerate(rng.choice(list("ABCD"), N))]),
    ("x", "text", lambda rng: sometimes(rng, rng.integers(1, 9999, N), 0.3, "PC 17")),
    ("x", "dates", lambda rng: pd.date_range("2020-01-01", periods=N)),
    ("x", "dates", lambda rng: pd.date_range("2020-01-01", periods=N).strftime("%d.%m.%Y")),
    ("x", "dates", lambda rng: pd.date_range("2020-01-01", periods=N).strftime("%Y%m%d").astype(int)),
    ("order date", "dates", lambda rng: rng.uniform(44000, 45000, N)),
    ("timestamp", "dates", lambda rng: rng.integers(16 * 10**8, 17 * 10**8, N)),
    ("x", "years", lambda rng: rng.integers(2005, 2020, N)),
    ("Year_Birth", "years", lambda rng: rng.integers(1890, 2000, N)),
    (
        "visit",
        "starts again",
        lambda rng: np.concatenate([np.arange(1, m) for m in rng.integers(3, 9, N)])[:N],
    ),
    ("bed_no", "ID", lambda rng: rng.integers(1, 40, N)),
    ("顧客番号", "ID", lambda rng: rng.integers(10**4, 10**5, N)),
    ("x", "ID", lambda rng: rng.integers(10**6, 10**7, N)),
    ("x", "text", lambda rng: rng.choice(["1/1", "1/2", "2/2"], N)),
    ("x", "rounding", lambda rng: rng.dirichlet([1, 1, 1], N).round(2).sum(1)),
    ("x", "rounding", lambda rng: rng.dirichlet([1, 1, 1], N).astype("float32").sum(1) * 7),
    ("x", "rounding", lambda rng: rng.dirichlet([1, 1, 1], N).sum(1) - 1),
    ("x", "constant", lambda rng: np.full(N, 3.5)),
    ("x", "empty", lambda rng: np.full(N, np.nan)),
    ("x", "mostly empty", lambda rng: sometimes(rng, rng.normal(size=N), 0.7, None)),
    ("x", "two values", lambda rng: rng.integers(0, 2, N)),
    ("x", "code", lambda rng: rng.integers(1, 4, N)),
    ("x", "code", lambda rng: np.arange(N) // 60),
    ("x", "code", lambda rng: rng.permutation(N) % 3),
    ("x", "code", lambda rng: rng.choice([1, 2, 3, 4, 5], N, p=[0.6, 0.03, 0.22, 0.12, 0.03])),
    ("region", "code", lambda rng: rng.integers(1, 6, N)),
    ("product_type", "code", lambda rng: rng.choice([10, 20, 35], N)),
    ("cluster", "code", lambda rng: rng.integers(0, 7, N)),
]
KEPT = [
    ("x", lambda rng: rng.poisson(1.2, N)),
    ("x", lambda rng: rng.poisson(1.2, N) + 1),
    ("x", lambda rng: rng.integers(1, 6, N)),
    ("x", lambda rng: rng.choice([1, 2, 3, 4, 5], N, p=[0.15, 0.05, 0.1, 0.2, 0.5])),
    ("x", lambda rng: rng.integers(1, 11, N)),
    ("x", lambda rng: rng.integers(18, 80, N)),
    ("x", lambda rng: np.sort(rng.integers(18, 80, N))),
    ("x", lambda rng: np.sort(rng.choice(10**6, N, replace=False))),
    ("x", lambda rng: np.sort(rng.normal(size=N))),
    ("x", lambda rng: rng.choice([4, 6, 8], N)),
    ("rating", lambda rng: np.sort(rng.integers(1, 5, N))),
    ("bedrooms", lambda rng: rng.integers(1, 5, N)),
    ("No. of visits", lambda rng: rng.integers(1, 4, N)),
    ("lines of code", lambda rng: rng.choice(10**6, N, replace=False)),
    ("amount paid", lambda rng: rng.choice(10**6, N, replace=False)),
    ("price index", lambda rng: rng.integers(90, 130, N)),
    ("calories", lambda rng: rng.integers(1500, 2600, N)),
    ("income per year", lambda rng: rng.integers(20000, 50000, N)),
    ("cost per day", lambda rng: rng.integers(20000, 50000, N)),
    ("time", lambda rng: rng.integers(20000, 50000, N)),
    ("copy number", lambda rng: rng.poisson(3, N)),
    ("sales to date", lambda rng: rng.integers(20000, 50000, N) * 1.5 - 14000),
    ("x", lambda rng: rng.normal(0, 1e-15, N)),
    ("x", lambda rng: [f"{v}/min" for v in rng.integers(50, 90, N)]),
    ("x", lambda rng: [f"{v} mg/dL" for v in rng.integers(50, 90, N)]),
    ("phone calls", lambda rng: rng.poisson(9, N)),
]


@pytest.mark.parametrize("through_csv", [True, False])
@pytest.mark.parametrize(("name", "reason", "make"), LEFT_OUT)
def test_what_measures_nothing_is_left_out(name, reason, make, through_csv):
    for seed in range(3):
        result = prepared(through_csv, **{name: make(np.random.default_rng(seed))})
        assert result.names == ["a", "b"]
        assert reason in result.left_out[name]


@pytest.mark.parametrize(("name", "make"), KEPT)
def test_counts_ratings_and_amounts_are_kept(name, make):
    for seed in range(3):
        assert prepared(**{name: make(np.random.default_rng(seed))}).left_out == {}


def test_categories_by_type_and_nameless_classes_are_left_out():
    rng = np.random.default_rng(0)
    assert list(prepared(False, x=pd.Categorical(rng.poisson(5, N))).left_out) == ["x"]
    X = np.c_[rng.normal(size=N), rng.poisson(1, N), rng.choice(3, N, p=[0.33, 0.4, 0.27])]
    assert list(select_columns(read_table(X)).left_out) == ["column 3"]


@pytest.mark.parametrize("top", [3, 4, 5, 7])
def test_a_questionnaire_is_kept_whole(top):
    rng = np.random.default_rng(0)
    answers = {name: rng.integers(1, top + 1, N) for name in ("food", "staff", "price", "view")}
    assert list(prepared(respondent=np.arange(N), **answers).left_out) == ["respondent"]


def test_a_table_of_yes_and_no_is_clustered_on_them():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (N, 4)), columns=list("wxyz"))
    assert select_columns(read_table(frame)).names == list("wxyz")


@pytest.mark.parametrize("marker", ["", "NA", "n/a", "#N/A", "NULL", "None", "?", "-", "."])
def test_missing_values_cost_only_their_own_rows(marker):
    x = pd.Series(np.linspace(0, 1, N), dtype=object)
    x[[0, 5, N - 1]] = marker
    table = table_of(x=x)
    assert np.flatnonzero(np.isnan(table.columns["x"].values)).tolist() == [0, 5, N - 1]
    assert select_columns(table).decisions == []


def test_a_stray_word_is_named_and_the_column_stays():
    x = pd.Series(np.linspace(0, 1, N), dtype=object)
    x[40] = "twelve"
    result = prepared(x=x)
    assert result.names == ["x", "a", "b"]
    assert result.decisions[0][:2] == ("x", "'twelve' in row 42 is not a number and counts as missing")


def test_columns_on_request():
    table = read_table(pd.DataFrame({"id": range(9), "Cost, net": np.arange(9) ** 2 / 2, "town": "Rome"}))
    assert (
        select_columns(table, 'ID,"cost, net"').names
        == select_columns(table, [1, 2]).names
        == ["id", "Cost, net"]
    )
    assert select_columns(table, "Cost, net").left_out == {
        "id": "an ID or code, by its name",
        "town": "constant",
    }
    assert select_columns(table, "id,2", exclude=["ID"]).names == ["Cost, net"]
    for columns, cause in [
        ("towns", "did you mean 'town'"),
        ("town", "it is constant"),
        ([], "at least one"),
    ]:
        with pytest.raises(ValueError, match=cause):
            select_columns(table, columns)


@pytest.mark.parametrize(
    ("name", "rows", "used", "kept", "left_out"),
    [
        ("penguins.csv", 344, 342, 4, ["species", "island", "sex", "year"]),
        ("Mall_Customers.csv", 200, 200, 3, ["CustomerID", "Genre"]),
        ("seeds_dataset.txt", 210, 210, 7, ["column 8"]),
        ("winequality-red.csv", 1599, 1599, 12, []),
        ("car_data_gbk.csv", 31, 31, 4, ["地区"]),
        ("EastWestAirlines.xlsx", 3999, 3999, 7, ["ID#", "cc1_miles", "cc2_miles", "cc3_miles", "Award?"]),
        ("kmeans_data.mat", 300, 300, 2, []),
    ],
)
def test_analysts_files(reference_data, name, rows, used, kept, left_out):
    table = read_table(path := reference_data / "tables" / name)
    assert (len(table.cells), list(select_columns(table).left_out)) == (rows, left_out)
    assert read_points(path).shape == (used, kept)
