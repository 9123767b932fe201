"""Files as people save them give the numbers that were put in, or a message that names the cause."""

import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kmlab import datasets
from kmlab.tables import read_points, read_table, select_columns

RNG = np.random.default_rng(0)
VALUES = np.c_[
    RNG.normal(0, 3000, 30).round(2), RNG.normal(170, 9, 30).round(1), RNG.integers(100, 90000, 30)
]
NAMES = ["profit", "height", "income"]


def lines(sep=",", spell="{:.10g}".format, header=True):
    return [sep.join(NAMES)] * header + [sep.join(map(spell, row)) for row in VALUES]


def read(content, encoding="utf-8", **options):
    content = "\n".join(content) + "\n" if isinstance(content, list) else content
    table = read_table(
        io.BytesIO(content.encode(encoding) if isinstance(content, str) else content), **options
    )
    return table, measured(table)


def measured(table):
    """The columns that would be clustered, which rows are complete, and their values."""
    names = select_columns(table).names
    values = np.column_stack([table.columns[name].values for name in names])
    used = ~np.isnan(values).any(axis=1)
    return SimpleNamespace(columns=names, used=used, values=values[used])


def german(value):
    return f"{value:,.10g}".translate(str.maketrans(",.", ".,"))


SPELLINGS = {
    "comma": (",", "{:.10g}".format),
    "spaced comma": (", ", "{:.10g}".format),
    "spaced quotes": (", ", '"{:,.10g}"'.format),
    "semicolon": (";", "{:.10g}".format),
    "tab": ("\t", "{:.10g}".format),
    "bar": ("|", "{:.10g}".format),
    "aligned": (" ", "{:12.10g}".format),
    "exponent": ("   ", "{:.7e}".format),
    "decimal comma": (";", lambda v: f"{v:.10g}".replace(".", ",")),
    "decimal comma and blanks": (" ", lambda v: f"{v:.2f}".replace(".", ",")),
    "quoted decimal comma": (",", lambda v: f'"{v:.10g}"'.replace(".", ",")),
    "thousands commas": (",", '"{:,.10g}"'.format),
    "thousands points": (";", german),
    "thousands spaces": ("\t", lambda v: german(v).replace(".", "\u202f")),
    "swiss": (";", lambda v: f"{v:,.10g}".replace(",", "’")),
    "dollars": ("\t", "${:,.2f}".format),
    "accounts": ("\t", lambda v: f"(${-v:,.2f})" if v < 0 else f"{v:,.2f}"),
    "euros": (";", lambda v: german(v) + " €"),
    "percent": (",", "{:.10g}%".format),
    "units": (",", "{:.10g} m2".format),
    "trailing minus": (";", lambda v: f"{abs(v):.10g}" + "-" * int(v < 0)),
    "typographic": (",", lambda v: f"{v:+.10g}".replace("-", "−").replace("1", "１")),
}


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_separators_and_number_spellings(spelling, header):
    table, found = read(lines(*SPELLINGS[spelling], header))
    assert found.columns == (NAMES if header else ["column 1", "column 2", "column 3"])
    assert len(table.cells) == 30
    np.testing.assert_allclose(found.values, VALUES)


SURROUNDINGS = {
    "title": lambda rows, sep: ["Sales in the year 2024", "", *rows],
    "padded title": lambda rows, sep: ["Report" + sep * 2, sep * 2, *rows],
    "details": lambda rows, sep: [f"Exported:{sep}2024-01-05", f"Rows:{sep}30", "", *rows],
    "comments": lambda rows, sep: ["# Exported: 2024-01-05", "# Source: a survey", *rows],
    "fence": lambda rows, sep: ["```csv", *rows, "```"],
    "gaps": lambda rows, sep: ["", *rows[:4], "", "  ", *rows[4:], sep * 2, ""],
    "notes": lambda rows, sep: [*rows, "", "Source: the annual report of 2024"],
    "sums": lambda rows, sep: [*rows, sep.join(f"{v:.2f}" for v in VALUES.sum(0))],
    "trailing separator": lambda rows, sep: [row + sep for row in rows],
}


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("sep", [",", ";", "\t", " "])
@pytest.mark.parametrize("surrounding", SURROUNDINGS)
def test_what_surrounds_the_table_is_skipped(surrounding, sep, header):
    table, found = read(SURROUNDINGS[surrounding](lines(sep, header=header), sep))
    assert found.columns == (NAMES if header else ["column 1", "column 2", "column 3"])
    assert len(table.cells) == 30
    np.testing.assert_allclose(found.values, VALUES)


@pytest.mark.parametrize(
    ("top", "sep"),
    [
        (["profit,height,income", "(EUR),cm,EUR/year"], ","),
        (["profit,height,income", "-,-,-"], ","),
        (["Money,,Money", "profit,height,income"], ","),
        (["sep=;", "profit;height;income"], ";"),
        (["Rows,30", "Year,2024", "", "profit,height,income", ""], ","),
        (["Year,2024", "profit,height,income"], ","),
        (["# Created by Octave 8, Mon Jan 01", "# name: X", "# rows: 30", "# profit height income"], " "),
        (["# profit height income"], " "),
    ],
)
def test_the_names_are_found_among_several_top_rows(top, sep):
    table, found = read(top + lines(sep, header=False))
    assert (found.columns, len(table.cells)) == (NAMES, 30)


@pytest.mark.parametrize("names", [["2019", "2020", "2021"], ["0", "1", "2"], ["x", "2010", "2020"]])
def test_numbers_as_names(names):
    table, found = read([",".join(names), *lines(header=False)])
    assert (found.columns, len(table.cells)) == (names, 30)


@pytest.mark.parametrize("first", ["1,2", "0,1", "n/a,3", "about 1,3", ",3"])
def test_a_first_row_of_data_is_not_a_header(first):
    table, _ = read([first, "1.5,1.8", "5,8", "8,8", "1,0.6", "9,11"])
    assert (table.header, len(table.cells)) == (None, 6)


@pytest.mark.parametrize("sep", [",", " "])
def test_r_writes_no_name_over_its_row_names(sep):
    rows = [f'"r{i}"{sep}{row}' for i, row in enumerate(lines(sep, header=False))]
    _, found = read([sep.join(f'"{name}"' for name in NAMES), *rows])
    assert found.columns == NAMES
    np.testing.assert_allclose(found.values, VALUES)


@pytest.mark.parametrize("form", ["[{}, {}, {}],", "({}, {}, {})", "{} {} {};", "[{} {} {}]"])
def test_rows_pasted_from_a_program(form):
    np.testing.assert_allclose(read([form.format(*row) for row in VALUES])[1].values, VALUES)


@pytest.mark.parametrize("names", ["400.5,410.2,421", "1,2,3"])
def test_rising_numbers_above_other_numbers_are_names(names):
    rows = [",".join(map(str, row)) for row in np.random.default_rng(0).random((20, 3))]
    assert read([names, *rows])[1].columns == names.split(",")


def test_a_row_of_words_after_a_gap_is_not_a_header():
    table, _ = read(
        ["name,a,b", "Al,1,2", "", "Bo,absent,absent", *(f"n{i},{i}.5,{i * i}" for i in range(9))]
    )
    assert (list(table.cells), len(table.cells)) == (["name", "a", "b"], 11)


def test_runs_of_tabs_are_one_separator_but_a_tab_file_keeps_its_empty_cells():
    rows = lines("\t", header=False)
    rows[7] = rows[7].replace("\t", "\t\t")
    np.testing.assert_allclose(read(rows)[1].values, VALUES)
    rows[7] = "1.5\t\t2"
    assert np.flatnonzero(~read(rows)[1].used).tolist() == [7]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n0\n1\n\n10\n11\n", [0, 1, np.nan, 10, 11]),
        ("0\n1\nNaN\n10\n11\n", [0, 1, np.nan, 10, 11]),
        ("x\n1,5\n2,25\n10,5\n", [1.5, 2.25, 10.5]),
        ("1,5\n2\n10,5\n", [1.5, 2, 10.5]),
        ("weight\n3 kg\n4 kg\n5 lb\n6 kg", [3, 4, np.nan, 6]),
        ("x\n5\n7\n9k\n11", [5, 7, np.nan, 11]),
    ],
)
def test_one_column(text, expected):
    (column,) = read(text)[0].columns.values()
    np.testing.assert_array_equal(column.values, expected)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["Größe", "年龄", "é"]),
        ("utf-8", ["Größe (cm)", "Leë Lémî", "x"]),
        ("utf-8-sig", ["Größe", "年龄", "é"]),
        ("utf-16", ["Größe", "年龄", "é"]),
        ("gbk", ["利润", "身高", "收入"]),
        ("cp1252", ["Größe", "durée", "prix €"]),
    ],
)
def test_encodings_and_line_ends(encoding, names, end):
    _, found = read(end.join([",".join(names), *lines(header=False)]), encoding)
    assert found.columns == names
    np.testing.assert_allclose(found.values, VALUES)


def test_totals_go_but_rows_that_only_sound_like_them_stay():
    north, south = [f"n{i},{i}.5,{i * i}" for i in range(1, 5)], [f"s{i},{i}.5,7" for i in range(1, 4)]
    rows = [
        "shop,a,b",
        *north,
        "North total,12,30",
        "Total Foods,2.5,9",
        *south,
        "Subtotal,10,30",
        "Total,22,60",
    ]
    table, _ = read([*rows, "Average,2.75,7.5"])
    assert table.cells["shop"].tolist() == ["n1", "n2", "n3", "n4", "Total Foods", "s1", "s2", "s3"]
    assert len(read(rows, rows=(2, 12))[0].cells) == 11


def test_a_dataframe_keeps_its_total_row_in_place():
    frame = pd.DataFrame(VALUES, columns=NAMES)
    frame.loc["Total"] = frame.sum()
    assert measured(read_table(frame)).used.tolist() == [True] * 30 + [False]
    assert frame.notna().all(axis=None)


def test_blank_and_repeated_names_become_distinct():
    assert read(["a,,a", *lines(header=False)])[1].columns == ["a", "column 2", "a (3)"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n1.5,2.5\n", "only one row"),
        ("a\tb\n2.010\t105\n2.990\t114\n95\t109\n", "'2.010' may have a decimal mark"),
        ("a,b\n2.010,105\n2.990,114\n95,109\n", "'2.010' may have a decimal mark"),
        ("a;b;c\n1,5;2.5;1.234\n2,5;3.5;2.345\n", "in column 'c', '1.234' may"),
        ("a,b\n", "no rows of data"),
        ("name,town\nAnn,Rome\nBo,Oslo\n", "no column to cluster on"),
        ("a\tb\n1,234\t5,678\n2,345\t6,789\n", "'1,234' may have a decimal mark.*--decimal"),
        ("a;b\n1.234;5.678\n2.345;6.789\n", "'1.234' may have a decimal mark"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3 has 3 fields where 2"),
        ("1 2 3\n4 5\n6 7 8\n9 1 2\n", "row 2 has 2 fields where 3"),
        ('n,a\nx,1\n"y,2\nz,3\n"w,4\nv,5\n', "quotation mark in row 3"),
        ('n,a\nx,1\ny,2\nz,3\n"w,4\nv,5\n', "quotation mark in row 5"),
        (RNG.bytes(5000), "binary data"),
        (",".join(["1"] * 100_001), "limit"),
        (",".join(["1"] * 4000) + "\n" * 20_000, "limit"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_refusals_name_the_cause(content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


def test_options_override_the_guesses():
    doubtful = "a\tb\n1,234\t5,678\n2,345\t6,789\n"
    assert read(doubtful, decimal=",")[1].values[0, 0] == 1.234
    assert read(doubtful, decimal=".")[1].values[0, 0] == 1234
    assert read(["3,1,7", *lines(header=False)], header=1)[1].columns == ["3", "1", "7"]
    assert len(read(["2019,2020,2021", *lines(header=False)], header=0)[0].cells) == 31
    assert read(lines("~"), sep="~")[1].columns == NAMES
    np.testing.assert_allclose(read(lines(), rows=(3, 20))[1].values, VALUES[1:19])
    cyrillic = "\n".join(["а,б,в", *lines(header=False)]).encode("cp1251")
    assert list(read_table(io.BytesIO(cyrillic), encoding="cp1251").cells) == ["а", "б", "в"]


def test_read_points_gives_the_tutorials_files_as_they_are():
    for path in (datasets.LAB / "data" / name for name in ("four_clusters.txt", "uniform_3d.txt")):
        np.testing.assert_array_equal(read_points(path), np.loadtxt(path))


@given(
    st.integers(0, 2**32),
    st.integers(4, 40),
    st.integers(2, 5),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), (" ", ".")]),
    st.booleans(),
    st.booleans(),
)
def test_what_pandas_writes_is_read_back_exactly(seed, n, d, dialect, header, index):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) * 10.0 ** rng.integers(-6, 9, d)
    frame = pd.DataFrame(X, [f"row {i}" for i in range(n)], [f"x {j}" for j in range(d)])
    text = frame.to_csv(sep=dialect[0], decimal=dialect[1], header=header, index=index)
    np.testing.assert_array_equal(read(text)[1].values, X)


@given(st.text(alphabet='0123456789.,;\t "\n\r-e#:a%()', max_size=60))
def test_any_text_is_read_or_refused_with_a_message(text):
    try:
        table, found = read(text)
    except ValueError as error:
        assert type(error) is ValueError
    else:
        assert np.isfinite(found.values).all()
        assert len(found.used) == len(table.cells)
