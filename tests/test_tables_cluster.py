"""`kmlab.cluster`, `kmlab cluster`, the report, the written table and the widget."""

import csv
import datetime
import io
import json
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import kmlab
from kmlab.cli import main
from kmlab.plots import cluster_map, cluster_profiles
from kmlab.plots.style import SETTINGS
from kmlab.report import write_report
from kmlab.tables import explain, read_table
from kmlab.tables.write import labelled_file
from kmlab.widgets import TableExplorer

SHOPPERS = kmlab.datasets.LAB / "data" / "shoppers.csv"
MEASURES = ["age", "visits_per_month", "basket_eur", "online_share"]
HOSTILE = ["<script>alert(1)</script>", "=1+1", "a$ b$", r"$\frac$"]


def blobs(n=90, d=3, seed=0):
    """Three far groups in columns of very different units; row i belongs to group i % 3."""
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, d)) + 12 * np.eye(3, d)[np.arange(n) % 3]) * 10.0 ** np.arange(d)
    return pd.DataFrame(X, columns=[f"x{j}" for j in range(d)])


def run(capsys, *arguments):
    status = main(["cluster", *map(str, arguments)])
    return status, *capsys.readouterr()


def test_a_missing_value_leaves_the_other_labels_in_place():
    labels = kmlab.cluster(pd.DataFrame({"x": [0, 1, np.nan, 10, 11]}, list("vwxyz")), 2).labels
    assert labels.to_dict() == {"v": 0, "w": 0, "x": None, "y": 1, "z": 1}


def test_an_id_column_does_not_decide_the_clusters():
    i = np.arange(100)
    result = kmlab.cluster(np.c_[i, 10 * (i % 2) + np.random.default_rng(0).normal(0, 0.1, 100)])
    assert (result.columns, result.k) == (["column 2"], 2)
    assert adjusted_rand_score(i % 2, result.labels) == 1


@pytest.mark.parametrize("points", [[[1, 1], [2, 1], [4, 3], [5, 4]], [[0], [1], [2], [10], [11], [12]]])
def test_a_textbook_example_keeps_its_columns(points):
    result = kmlab.cluster(np.array(points), 2)
    assert (result.left_out, result.sizes.tolist()) == ({}, [len(points) // 2] * 2)


def test_penguins_fall_into_their_species(reference_data):
    path = reference_data / "tables" / "penguins.csv"
    labels = kmlab.cluster(path, 3).labels.dropna()
    assert adjusted_rand_score(pd.read_csv(path).species[labels.index], labels) >= 0.75


def test_k_is_chosen_and_its_absence_is_said():
    result = kmlab.cluster(blobs())
    assert adjusted_rand_score(np.arange(90) % 3, result.labels) == 1
    assert "well separated" in repr(result)
    assert "except for clusters 2, 3" in repr(kmlab.cluster(blobs(), 4))
    noise = np.random.default_rng(0).random((300, 2))
    assert "no clear clusters" in repr(kmlab.cluster(noise))
    assert "weak" in repr(kmlab.cluster(noise, 4))


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 5), st.sampled_from(["auto", "standard", "none"]))
def test_centres_and_predictions_agree_with_the_labels(seed, k, scale):
    rng = np.random.default_rng(seed)
    frame = blobs(seed=seed).assign(skewed=rng.lognormal(0, 2, 90)).mask(rng.random((90, 4)) < 0.03)
    before, result = frame.copy(), kmlab.cluster(frame, k, scale=scale)
    assert result.labels.isna().equals(frame.isna().any(axis=1))
    np.testing.assert_allclose(result.centers, frame.groupby(result.labels).mean())
    assert result.predict(frame.iloc[::-2, ::-1]).equals(result.labels[::-2])
    assert result.predict(frame.to_numpy()).equals(result.labels)
    assert frame.equals(before)


def test_new_rows_are_read_as_the_table_was():
    result = kmlab.cluster(io.BytesIO(b"a;b\n1,5;0,5\n1,25;0,75\n1300,5;90,5\n1200,5;91,5\n"), 2)
    new = result.predict(io.BytesIO(b"B;a\n45;1,250\n45;1.250\n1;\n"))
    assert new.tolist() == [result.labels[0], result.labels[3], pd.NA]
    with pytest.raises(ValueError, match="no column b"):
        result.predict(pd.DataFrame({"a": [1.0], "c": [2.0]}))


def test_the_explanation_points_at_the_right_rows_and_columns():
    frame = blobs()
    frame.loc[30, "x2"] -= 900
    frame.loc[31] = (frame[0::3].mean() + frame[1::3].mean()) / 2
    result = kmlab.cluster(frame, 3)
    for j, sentence in enumerate(explain.clusters(result).iloc[:, -1]):
        assert f"high x{result.centers.div(10.0 ** np.arange(3)).loc[j].argmax()} " in sentence
    reasons = explain.poor_fits(result).why
    assert "most of all in x2" in reasons[31] and 32 in reasons  # rows are numbered from 1
    z = (frame - frame.mean()) / frame.std()
    distances = ((z - z.groupby(result.labels).transform("mean")) ** 2).sum(axis=1)
    assert (explain.typical_rows(result, 1).index - 1).tolist() == distances.groupby(
        result.labels
    ).idxmin().tolist()


def test_json_is_the_whole_output(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = run(capsys, SHOPPERS, "-k", 4, "--json")
    found = json.loads(out)
    assert (status, err, list(tmp_path.iterdir())) == (0, "", [])
    assert list(found) == ["rows", "rows_used", "columns", "left_out", "k", "sizes", "centers", "labels"]
    assert (found["rows"], found["rows_used"], found["columns"], found["k"]) == (240, 237, MEASURES, 4)
    assert [i for i, label in enumerate(found["labels"]) if label is None] == [17, 63, 120]
    ages = pd.read_csv(SHOPPERS).age.groupby(pd.Series(found["labels"]))
    assert found["sizes"] == ages.size().tolist()
    np.testing.assert_allclose(np.array(found["centers"])[:, 0], ages.mean())


def test_the_labelled_frame_can_be_grouped():
    result = kmlab.cluster(SHOPPERS, 4)
    np.testing.assert_allclose(result.labelled.groupby("cluster")[MEASURES].mean(), result.centers)
    assert result.table.cells["online_share"][0] == "39%"


def test_the_command_writes_a_report_and_the_table(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = run(capsys, SHOPPERS, "-k", 3, "--columns", "age,basket_eur")
    assert status == 0 and "'refunded' in row 65" in out
    written = (tmp_path / "shoppers_clusters" / "shoppers_clustered.csv").read_text().splitlines()
    before, labels = zip(*(line.rsplit(",", 1) for line in written), strict=True)
    assert list(before) == SHOPPERS.read_text().splitlines()
    expected = kmlab.cluster(SHOPPERS, 3, columns=["age", "basket_eur"]).labels
    assert list(labels) == ["cluster", *expected.astype("string").fillna("")]
    page = BeautifulSoup((tmp_path / "shoppers_clusters" / "report.html").read_bytes(), "html.parser")
    assert [image["src"][:14] for image in page("img")] == ["data:image/png"] * 3
    assert "clustered on age, basket_eur" in page.text and "kmlab.cluster(" not in page.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere.csv"], "No such file"),
        ([SHOPPERS, "-k", 0], "k must be"),
        ([SHOPPERS, "-k", 500], "237"),
        ([SHOPPERS, "--columns", "agee"], "did you mean 'age'"),
        ([SHOPPERS, "--encoding", "klingon"], "klingon"),
        ([SHOPPERS, "--header", 900], "below row 900"),
    ],
)
def test_mistakes_get_one_line(capsys, tmp_path, arguments, cause):
    status, out, err = run(capsys, *arguments, "--out", tmp_path)
    assert (status, out, err.count("\n"), list(tmp_path.iterdir())) == (2, "", 1, [])
    assert cause in err


def test_the_input_is_never_overwritten(capsys, tmp_path):
    (path := tmp_path / "report.html").write_bytes(SHOPPERS.read_bytes())
    status, _, err = run(capsys, path, "-k", 2, "--out", tmp_path)
    assert status == 2 and "is the input" in err
    assert path.read_bytes() == SHOPPERS.read_bytes()


@pytest.mark.parametrize(("d", "k"), [(1, 1), (2, 3), (3, None), (40, 25)])
def test_reports_of_every_shape(tmp_path, d, k):
    with warnings.catch_warnings(action="error", category=UserWarning):
        page, table = write_report(result := kmlab.cluster(blobs(d=d), k), tmp_path)
    assert explain.verdict(result) in page.read_text(encoding="utf-8")
    expected = blobs(d=d).assign(cluster=result.labels.astype(int))
    pd.testing.assert_frame_equal(pd.read_csv(table), expected, check_exact=True)


@pytest.mark.parametrize("d", [2, 4])
def test_hostile_text_stays_text(tmp_path, d):
    frame = blobs(d=d).set_axis(HOSTILE[-d:], axis=1).assign(note=(HOSTILE * 23)[:90])
    frame.to_csv(path := tmp_path / "$b$ {x}.csv", index=False)
    page, table = write_report(kmlab.cluster(path, 3), tmp_path)
    soup = BeautifulSoup(page.read_bytes(), "html.parser")
    assert not soup("script") and not soup("math")
    assert set(HOSTILE[-d:]) <= {cell.text for cell in soup("th")}
    header, *rows = openpyxl.load_workbook(table).active.rows
    assert [cell.value for cell in header] == [*frame.columns, "cluster"]
    assert [row[d].value for row in rows] == frame.note.tolist()
    assert {cell.data_type for cell in (*header, *(row[d] for row in rows))} == {"s"}
    np.testing.assert_allclose([row[0].value for row in rows], frame.iloc[:, 0], rtol=1e-15)


@pytest.mark.skipif(len(SETTINGS["font.family"]) == 1, reason="no Chinese font is installed")
@pytest.mark.parametrize("draw", [cluster_map, cluster_profiles])
def test_chinese_names_have_glyphs(draw):
    picture = draw(kmlab.cluster(blobs(d=2).set_axis(["人均收入", "城镇人口"], axis=1), 3))
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each glyph that it lacks
        picture.image()
    assert "城镇人口" in [
        text.get_text() for text in picture.findobj(lambda artist: hasattr(artist, "get_text"))
    ]


def written(content):
    result = kmlab.cluster(io.BytesIO(content), 2)
    return labelled_file(result.table, result.labels)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_the_written_text_keeps_everything(encoding):
    before = '名单\n\n编号;cluster;金额\n007;"a;""b""";1,50\n008;c;NA\n\n'
    before += '009;"d\ne";90,0\n010;f;2\n合计;;93,5\n'
    after = (
        '名单;;;\n;;;\n编号;cluster;金额;cluster_2\n007;"a;""b""";1,50;0\n008;c;NA;\n;;;\n'
        '009;"d\ne";90,0;1\n010;f;2;0\n合计;;93,5;\n'
    )
    assert written(before.encode(encoding)) == ("table_clustered.csv", after.encode(encoding))


def test_a_file_without_names_gets_them():
    assert written(b" 1.0  2\n 1.5  3\n 9.0  9\n") == (
        "table_clustered.tsv",
        b"column 1\tcolumn 2\tcluster\n1.0\t2\t0\n1.5\t3\t0\n9.0\t9\t1\n",
    )


def test_the_written_workbook_keeps_each_cells_type():
    day, moment = datetime.datetime(2024, 2, 29), datetime.datetime(2024, 3, 1, 8, 30)
    rows = [
        ("id", "when", "ok", "x"),
        ("007", day, True, 0.1),
        ("008", moment, False, 1),
        ("9", None, True, 50),
    ]
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    after = openpyxl.load_workbook(io.BytesIO(written(content.getvalue())[1])).active.values
    assert list(after) == [(*row, label) for row, label in zip(rows, ["cluster", 0, 0, 1], strict=True)]


@given(st.lists(st.text('ab ,;"\n\té', max_size=5), min_size=3, max_size=3))
def test_any_cells_survive_writing(notes):
    table = read_table(pd.DataFrame({"note": notes, "x": [0.5, 1.5, 9.5]}))
    _, content = labelled_file(table, pd.Series([0, None, 1], dtype="Int64", name="cluster"))
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), "")))
    assert rows[1:] == [[notes[0], "0.5", "0"], [notes[1], "1.5", ""], [notes[2], "9.5", "1"]]


def upload(explorer, name, content):
    about = {"name": name, "type": "", "size": len(content), "last_modified": datetime.datetime.now()}
    explorer.upload.value = (about | {"content": memoryview(content)},)


def test_the_explorer_follows_its_controls():
    explorer = TableExplorer(kmlab.cluster(SHOPPERS, 4))
    explorer.k.value = 3
    explorer.boxes["age"].value = False
    assert explorer.result.labels.equals(kmlab.cluster(SHOPPERS, 3, columns=MEASURES[1:]).labels)
    explorer.k.value = 7
    upload(explorer, "mine.csv", blobs().to_csv().encode())
    assert (explorer.k.value, explorer.result.columns) == (3, ["x0", "x1", "x2"])
    assert explorer.text.startswith("mine.csv: 90 of 90 rows")
    upload(explorer, "empty.csv", b"")
    assert "empty" in explorer.text and explorer.result.table.name == "mine.csv"
