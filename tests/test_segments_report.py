"""The report, its figures and the widget. What a report claims is worked out again from the written table."""

import datetime
import re
import subprocess
import sys
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import MEASURES, SHOPPERS, blobs, command, not_found

import kmlab
from kmlab.plots import cluster_map, cluster_profiles
from kmlab.report import write_report
from kmlab.segments.wording import percent, rounded, shortened
from kmlab.tables import explain
from kmlab.widgets import TableExplorer

HOSTILE = ["<script>alert(1)</script>", "=1+1", "a$ b$", r"$\frac$"]
WORDS = "highest|higher|middling|lower|lowest"
TRAIT = re.compile(rf"(?i)({WORDS}) (?:(rate|share) of )?(.+?) \((?:(mean|median) )?(\S+) against (\S+)\)")
FINDING = re.compile(r"The (\w+) (?:of )?(.+) runs from (\S+) in “(.+)” to (\S+) in “(.+)”\.")


def report_of(result, folder):
    return BeautifulSoup(write_report(result, folder, force=True)[0].read_bytes(), "html.parser")


def figures(rows, statistic, title):
    """A figure for each segment and for all of them."""
    name, _, level = title.partition(" = ")
    cells = rows[name].dropna()
    if statistic in ("share", "rate"):
        text = cells.astype(str).str.removesuffix(".0")
        cells = 100 * text.isin([level] if level else ["1", "yes"])
    how = "median" if statistic == "median" else "mean"
    return cells.groupby(rows.cluster).agg(how), cells.agg(how)


def assert_printed(text, value):
    digits = text.rstrip("%").replace(",", "")
    assert abs(float(digits) - value) <= 0.5001 * 10.0 ** -len(digits.partition(".")[2]), (text, value)


def assert_true_of(page, rows):
    """Check every figure and comparison on the first screen, and every cell of the comparisons."""
    rows = rows.dropna(subset="cluster")
    names = rows.groupby("cluster").cluster_name.first().tolist()
    for j, line in enumerate(page.select(".segments > tr")):
        _, name, size, sentence = (cell.text for cell in line(["td", "th"]))
        count, share = size.strip(")").split(" (")
        assert (name, count) == (names[j], f"{(rows.cluster == j).sum():,}")
        assert_printed(share, 100 * (rows.cluster == j).mean())
        traits = TRAIT.findall(sentence)
        assert traits or sentence.startswith("Like the rows as a whole")
        for word, of, title, statistic, own, overall in traits:
            each, whole = figures(rows, of or statistic, title)
            assert_printed(own, each[j])
            assert_printed(overall, whole)
            others = each.drop(j)
            assert {
                "highest": each[j] > others.max(),
                "higher": each[j] > whole and own != overall,
                "middling": others.min() < each[j] < others.max(),
                "lower": each[j] < whole and own != overall,
                "lowest": each[j] < others.min(),
            }[word.lower()], sentence
    for finding in page.select("header li"):
        statistic, title, low, lowest, high, highest = FINDING.fullmatch(finding.text).groups()
        each, _ = figures(rows, statistic, title)
        for text, name, end in ((low, lowest, each.min()), (high, highest, each.max())):
            assert_printed(text, end)
            assert each[names.index(name)] == pytest.approx(end)
    for line in page.select(".figures > tr"):
        title, statistic, *texts = (cell.text for cell in line(["td", "th"]))
        each, whole = figures(rows, statistic, title)
        for text, value in zip(texts, [*each.reindex(range(len(names))), whole], strict=True):
            assert np.isnan(value) if text == "no values" else assert_printed(text, value) is None


@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), k=st.integers(2, 7), trim=st.sampled_from([0, 0.05]), on=st.booleans())
def test_every_claim_is_true_of_the_written_table(tmp_path_factory, seed, k, trim, on):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("report")
    hidden = rng.normal(size=200)
    columns = {
        "income": np.exp(9 + hidden + rng.normal(0, 0.5, 200)),
        "latitude": 40.71 + rng.normal(0, 0.002, 200),
        "returns": rng.exponential(50, 200) * (rng.random(200) < 0.3),
        "margin": -hidden + rng.normal(size=200),
        "bought": np.where(hidden + rng.normal(size=200) > 1, "yes", "no"),
        "plan": np.array(["basic", "plus", "pro"])[np.digitize(hidden + rng.normal(size=200), [0, 1])],
    }
    frame = pd.DataFrame(columns).mask(rng.random((200, 6)) < 0.05)
    page = report_of(kmlab.cluster(frame, k, trim=trim, columns=list(frame) if on else None), folder)
    assert_true_of(page, pd.read_csv(folder / "table_clustered.csv"))


REAL = {  # how pandas must read each written table
    "AirQualityUCI.csv": {"na_values": [-200]},
    "SSDSE-C-2025.csv": {"encoding": "cp932", "skiprows": [1]},
    "EastWestAirlines.xlsx": {"engine": "openpyxl"},
    "car_data_gbk.csv": {"encoding": "gbk"},
    "seeds_dataset.txt": {"sep": "\t"},
    **{name: {"sep": ";"} for name in ("marketing_campaign.csv", "winequality-red.csv")},
    **{name: {} for name in ("Country-data.csv", "Mall_Customers.csv", "bfi.csv")},
    **{
        name: {}
        for name in ("credit_cards.csv", "ecoli.arff", "kmeans_data.mat", "penguins.csv", "penguins.parquet")
    },
}


@pytest.mark.parametrize("name", REAL)
def test_every_claim_is_true_of_real_tables(reference_data, tmp_path, name):
    page = report_of(kmlab.cluster(reference_data / "tables" / name), tmp_path)
    (written,) = tmp_path.glob("*_clustered.*")
    assert_true_of(page, (pd.read_excel if written.suffix == ".xlsx" else pd.read_csv)(written, **REAL[name]))


def test_the_response_rates_are_on_the_first_screen(reference_data, tmp_path):
    page = report_of(kmlab.cluster(reference_data / "tables" / "marketing_campaign.csv", 4), tmp_path)
    assert "The rate of Response runs from" in page.header.text
    assert_true_of(page, pd.read_csv(tmp_path / "marketing_campaign_clustered.csv", sep=";"))


def test_only_the_top_of_a_column_is_called_high(reference_data, tmp_path):
    result = kmlab.cluster(reference_data / "tables" / "Country-data.csv", 3, "life_expec,total_fer")
    page, rows = report_of(result, tmp_path), pd.read_csv(tmp_path / "Country-data_clustered.csv")
    assert_true_of(page, rows)
    for j, examples in enumerate(page.select(".segments .quiet")):
        assert rows.set_index("country").cluster[examples.text[13:-1].split(", ")].tolist() == [j] * 3
    assert page.header.text.count("For example") == 3
    for j, name in enumerate(result.names):
        for column in re.findall(r"[Hh]igh (\w+)", name):
            assert rows.groupby("cluster")[column].median().idxmax() == j


def test_the_report_says_how_near_to_the_best_it_is_when_it_knows(tmp_path):
    assert "into 3 segments is more than 0.01% tighter" in report_of(kmlab.cluster(blobs()), tmp_path).text
    assert "proved" not in report_of(kmlab.cluster(blobs(), 3, trim=0.1), tmp_path).text
    assert "proved" not in report_of(kmlab.cluster(blobs(6000), 3), tmp_path).text


def test_a_column_that_only_differs_by_chance_is_no_finding():
    rng = np.random.default_rng(0)
    coins = {f"coin {j}": rng.choice(["yes", "no"], 90) for j in range(20)}
    result = kmlab.cluster(blobs().assign(**coins, first=np.where(np.arange(90) % 3, "no", "yes")), 3)
    assert [finding.split()[3] for finding in result.findings] == ["first"]


def test_the_alternatives_are_what_another_k_gives():
    frame = blobs(120).assign(x3=np.where(np.arange(120) % 6, 0, 6.5) + np.linspace(0, 1, 120) % 0.07)
    result = kmlab.cluster(frame, 3, columns=list(frame), scale="standard")
    assert [option.k for option in result.alternatives] == [2, 3, 4]
    for option in result.alternatives:
        assert option.sizes == ", ".join(result.with_k(option.k).assignment.shares)
    assert re.match(r"17% of the rows from another 17%: \w+ x3", result.alternatives[-1].cut)


@given(st.lists(st.floats(-1e20, 1e20), min_size=2, max_size=5), st.sampled_from([0, 40.7, -1e6]))
def test_figures_show_their_difference(values, offset):
    values = np.array(values) + offset
    shown, _ = rounded(values)
    np.testing.assert_allclose(shown, values, rtol=0, atol=0.006 * abs(values).max())
    if np.ptp(values) > 1e-9 * abs(values).max() + 1e-300:
        assert np.ptp(shown) == pytest.approx(np.ptp(values), rel=0.11)


def test_only_none_and_all_are_0_and_100_percent():
    assert [percent(x) for x in (0, 0.0004, 0.005, 0.284, 0.9996, 1)] == [
        *("0%", "0.04%", "0.5%", "28%", "99.96%", "100%")
    ]


@given(
    st.lists(st.text("ab 名", max_size=40), unique=True, max_size=6), st.integers(0, 50), st.integers(0, 50)
)
def test_short_names_differ(middles, before, after):
    names = ["How much " * 6 + middle + " did you" * 7 for middle in middles]
    labels = shortened([name[before : len(name) - after] for name in names]).values()
    assert len(set(labels)) == len(labels) and all(len(label) < 45 for label in labels)


@pytest.mark.parametrize("draw", [cluster_map, cluster_profiles])
def test_figures_tell_long_names_apart_and_have_alt_text(draw):
    names = [
        f"How satisfied are you with the {what} of our service last year?" for what in ("price", "speed")
    ]
    picture = draw(kmlab.cluster(blobs(d=2).set_axis(names, axis=1), 3))
    texts = " ".join(text.get_text() for text in picture.findobj(lambda artist: hasattr(artist, "get_text")))
    for shown in (texts, picture.alt):
        assert "price" in shown and "speed" in shown and "satisfied" not in shown


def test_the_rows_on_show_are_the_right_ones_and_unaltered():
    frame = blobs(300)
    frame.loc[30, "x2"] -= 900
    result = kmlab.cluster(frame, 3, scale="standard")
    assert "most of all in x2" in explain.poor_fits(result).why[31]  # rows are numbered from 1
    z = (frame - frame.mean()) / frame.std()
    distances = ((z - z.groupby(result.labels).transform("mean")) ** 2).sum(axis=1)
    typical, nearest = explain.typical_rows(result, 1), distances.groupby(result.labels).idxmin().tolist()
    assert (typical.index - 1).tolist() == nearest
    assert f">{frame.x1[nearest[0]]}<" in explain.as_html(typical)


def test_the_command_writes_three_files_and_keeps_edits(capsys, tmp_path):
    arguments = ["cluster", SHOPPERS, "--columns", "age,basket_eur", "--names", "A,B,C", "--out", tmp_path]
    status, out, _ = command(capsys, *arguments)
    assert status == 0 and "'refunded' in row 65" in out
    table = tmp_path / "shoppers_clustered.csv"
    before, labels, names, _ = zip(
        *(line.rsplit(",", 3) for line in table.read_text("utf-8").splitlines()), strict=True
    )
    assert list(before) == SHOPPERS.read_text("utf-8").splitlines()
    expected = kmlab.load(tmp_path / "model.json").predict(SHOPPERS)
    assert (labels[1:], names[1:]) == (tuple(map(str, expected)), tuple("ABC"[j] for j in expected))
    page = BeautifulSoup((tmp_path / "report.html").read_bytes(), "html.parser")
    assert "age and basket_eur" in page.svg["aria-label"]

    table.write_bytes(b"my notes")
    assert command(capsys, *arguments)[0] == 2 and table.read_bytes() == b"my notes"
    assert command(capsys, *arguments, "--force")[0] == 0 and table.read_bytes() != b"my notes"


def test_the_report_waits_for_no_drawing_library(tmp_path):
    script = "import kmlab, sys; kmlab.write_report(kmlab.cluster(sys.argv[1])); print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, SHOPPERS], cwd=tmp_path, text=True
    ).split()
    assert not {"matplotlib", "sklearn", "IPython", "nbformat"} & set(loaded)


@pytest.mark.parametrize(
    ("n", "d", "k"), [(90, 1, 1), (90, 1, 3), (90, 2, 3), (4, 3, None), (3, 2, 3), (90, 40, 25)]
)
def test_reports_of_every_shape(tmp_path, n, d, k):
    with warnings.catch_warnings(action="error"):
        page = report_of(result := kmlab.cluster(blobs(n, d), k), tmp_path)
        cluster_map(result).image(), cluster_profiles(result).image()
    assert result.verdict in page.header.text and "nan" not in page.text.split()
    written = pd.read_csv(tmp_path / "table_clustered.csv")
    pd.testing.assert_frame_equal(written.iloc[:, :-2], blobs(n, d).assign(cluster=result.codes), rtol=1e-12)


@pytest.mark.parametrize("d", [2, 4])
def test_hostile_text_stays_text(tmp_path, d):
    frame = blobs(d=d).set_axis(HOSTILE[:d], axis=1).assign(note=HOSTILE[:3] * 30)
    frame.to_csv(path := tmp_path / "$b$ {x}.csv", index=False)
    page = report_of(result := kmlab.cluster(path, names=HOSTILE[:3]), tmp_path)
    cluster_profiles(result).image()
    assert not page("script") and set(HOSTILE[:d]) <= {cell.text for cell in page("th")}
    _, *rows = openpyxl.load_workbook(tmp_path / "$b$ {x}_clustered.xlsx").active.rows
    assert {(row[d + 2].value, row[d + 2].data_type) for row in rows} == {(n, "s") for n in HOSTILE[:3]}


def upload(explorer, name, content):
    file = {"name": name, "type": "", "size": len(content), "last_modified": datetime.datetime.now()}
    file["content"] = memoryview(content)
    by_name = isinstance(explorer.upload.value, dict)  # as in ipywidgets 7
    explorer.upload.set_trait("value", {name: file} if by_name else (file,))


def test_the_explorer_follows_its_controls():
    explorer = TableExplorer(kmlab.cluster(SHOPPERS, 4))
    explorer.k.value, explorer.trim.value, explorer.names.value = 3, 0.05, "a, b, c"
    explorer.boxes["age"].value = False
    assert explorer.result.labels.equals(kmlab.cluster(SHOPPERS, 3, trim=0.05, columns=MEASURES[1:]).labels)
    assert explorer.result.names == ["a", "b", "c"]
    explorer.k.value = 7
    assert explorer.result.k == 7 and "3 names given for 7 segments" in explorer.source.notice.value
    explorer.trim.value = 0
    upload(explorer, "mine.csv", blobs().to_csv().encode())
    assert (explorer.k.value, explorer.result.columns) == (3, ["x0", "x1", "x2"])
    assert explorer.text.startswith("mine.csv: 90 of 90 rows") and not explorer.source.notice.value
    upload(explorer, "empty.csv", b"")
    assert "empty.csv" in explorer.source.notice.value and explorer.result.table.name == "mine.csv"
    explorer.source.path.value = "nowhere.csv"
    assert not_found("nowhere.csv") in explorer.source.notice.value
    explorer.source.path.value = str(SHOPPERS)
    explorer.source.options["rows"].value = "2 101"
    assert explorer.text.startswith("shoppers.csv: 100 of 100 rows")
