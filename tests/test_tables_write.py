"""The written table keeps everything, and writing it destroys nothing."""

import csv
import datetime
import gzip
import io
import os

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kmlab.pages.files import write_results, write_whole
from kmlab.tables import labelled_file, read_table


def written(content, **more):
    table = read_table(io.BytesIO(content))
    return labelled_file(table, pd.DataFrame({table.free_name("cluster"): range(len(table.cells)), **more}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_the_written_text_keeps_everything(encoding):
    before = (
        '名单\n\n编号;cluster;金额\n007;"a;""b""";1,50\n008;c;NA\n\n009;"d\ne";90,0\n010;f;2\n合计;;93,5\n'
    )
    after = (
        '名单;;;\n;;;\n编号;cluster;金额;cluster_2\n007;"a;""b""";1,50;0\n008;c;NA;1\n;;;\n'
        '009;"d\ne";90,0;2\n010;f;2;3\n合计;;93,5;\n'
    )
    assert written(before.encode(encoding)) == ("table_clustered.csv", after.encode(encoding))


def test_a_file_without_names_gets_them():
    after = b"column 1\tcolumn 2\tcluster\n1.0\t2\t0\n1.5\t3\t1\n9.0\t9\t2\n"
    assert written(b" 1.0  2\n 1.5  3\n 9.0  9\n") == ("table_clustered.tsv", after)


def test_a_name_that_the_encoding_lacks_makes_the_file_unicode():
    _, content = written("Größe,x\n1,2\n3,5\n".encode("cp1252"), name=pd.Categorical(["年, a", None]))
    assert content == 'Größe,x,cluster,name\n1,2,0,"年, a"\n3,5,1,\n'.encode("utf-8-sig")


def test_a_compressed_file_comes_back_plain(tmp_path):
    (path := tmp_path / "sales.2024.csv.gz").write_bytes(gzip.compress(b"x\n1\n5\n"))
    after = labelled_file(read_table(path), pd.DataFrame({"c": [0, 1]}), "assigned")
    assert after == ("sales.2024_assigned.csv", b"x,c\n1,0\n5,1\n")


@pytest.mark.parametrize("place", ["title", "header", "label", "stray", "name"])
def test_a_formula_anywhere_stays_text(place):
    cell = dict.fromkeys(["title", "header", "label", "stray", "name"], "NA") | {place: "=1+1"}
    before = "{title}\n\n{header},x,y\n{label},1.5,2\nb,{stray},3\nc,4.5,7\nd,2.5,1\n".format(**cell)
    name, content = written(before.encode(), name=["a", "b", "c", cell["name"]])
    cells = [cell for row in openpyxl.load_workbook(io.BytesIO(content)).active for cell in row]
    assert name.endswith(".xlsx") and [cell.data_type for cell in cells if cell.value == "=1+1"] == ["s"]
    assert 4.5 in [cell.value for cell in cells]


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
    assert list(after) == [(*row, label) for row, label in zip(rows, ["cluster", 0, 1, 2], strict=True)]


@given(st.lists(st.text('ab ,;"\n\r\té', max_size=5), min_size=3, max_size=3))
def test_any_cells_survive_writing(notes):
    table = read_table(pd.DataFrame({"note": notes, "x": [0.5, np.nan, 9.5]}, list("abc")))
    _, content = labelled_file(table, pd.DataFrame({"cluster": pd.array([0, None, 1], "Int64")}))
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), "")))
    assert rows[1:] == [[notes[0], "0.5", "0"], [notes[1], "", ""], [notes[2], "9.5", "1"]]


def test_cells_of_any_type_are_written():
    frame = pd.DataFrame({"x": [0.5, 1.5], "blob": [b"\xff", None], "list": [[1], [2]], "ok": [True, False]})
    _, content = written(frame.to_parquet())
    assert content == b"x,blob,list,ok,cluster\n0.5,b'\\xff',[1],True,0\n1.5,,[2],False,1\n"


def sales(folder, content="x,y\n1,2\n3,5\n"):
    folder.mkdir(exist_ok=True)
    (folder / "sales.csv").write_text(content, "utf-8")
    return read_table(folder / "sales.csv")


def results(version, table="sales_clustered.csv"):
    return {"report.html": version, table: version}


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".json"}


def test_a_rerun_replaces_its_own_results_even_if_the_input_changed_or_all_moved(tmp_path):
    write_results(tmp_path / "a" / "out", results(b"1"), sales(tmp_path / "a"))
    (tmp_path / "a").rename(tmp_path / "b")
    new = results(b"2", "sales_clustered.xlsx")
    write_results(tmp_path / "b" / "out", new, sales(tmp_path / "b", "x,y\n7,8\n9,1\n"))
    assert held(tmp_path / "b" / "out") == new


@pytest.mark.parametrize(
    ("change", "year", "cause"),
    [
        (lambda out: None, "2024", "another input, ../2023/sales.csv"),
        (lambda out: (out / "sales_clustered.csv").write_bytes(b"mine"), "2023", "edited"),
        (lambda out: (out / ".kmlab-written.json").unlink(), "2023", "somebody's work"),
        (lambda out: (out / ".kmlab-written.json").write_bytes(b"[1]"), "2023", "somebody's work"),
    ],
)
def test_anything_else_takes_force(tmp_path, change, year, cause):
    write_results(out := tmp_path / "out", results(b"1"), sales(tmp_path / "2023"))
    change(out)
    before, new = held(out), results(b"2", "sales_clustered.xlsx")
    with pytest.raises(ValueError, match=f"{cause}.*--force"):
        write_results(out, new, sales(tmp_path / year))
    assert held(out) == before
    write_results(out, new, sales(tmp_path / year), force=True)
    assert held(out) == new


def test_tables_in_memory_are_known_by_their_content(tmp_path):
    for version in (b"1", b"2"):
        write_results(tmp_path, results(version), read_table(np.eye(3)))
    with pytest.raises(ValueError, match="another input"):
        write_results(tmp_path, results(b"3"), read_table(2 * np.eye(3)))


def test_other_results_in_the_folder_and_the_input_are_left_alone(tmp_path):
    write_results(tmp_path, results(b"x\n1\n2\n"), table := sales(tmp_path))
    write_results(tmp_path, {"sales_assigned.csv": b"1"}, table)
    again = read_table(tmp_path / "sales_clustered.csv")
    write_results(tmp_path, results(b"2", "again.csv"), again, force=True)
    assert set(held(tmp_path)) == {
        "sales.csv",
        "sales_assigned.csv",
        "sales_clustered.csv",
        "again.csv",
        "report.html",
    }
    with pytest.raises(ValueError, match="is the input"):
        write_results(tmp_path, {"sales.csv": b""}, table, force=True)


@pytest.mark.parametrize("locked", ["a", "b", "c"])
@pytest.mark.parametrize("error", [PermissionError(13, "Access is denied"), KeyboardInterrupt()])
def test_files_change_together_or_not_at_all(tmp_path, monkeypatch, locked, error):
    def replace(source, target, replace=os.replace):
        if source.name == f".{locked}.kmlab-draft":
            raise error
        replace(source, target)

    write_whole({tmp_path / name: b"old" for name in ("gone", "b", "c")})
    monkeypatch.setattr("pathlib.Path.replace", replace)
    with pytest.raises(type(error)) as caught:
        write_whole({tmp_path / "gone": None} | {tmp_path / name: b"new" for name in "abc"}, tmp_path / "c")
    assert held(tmp_path) == dict.fromkeys(["gone", "b", "c"], b"old")
    if isinstance(error, PermissionError):
        assert "close it" in caught.value.strerror and caught.value.filename == str(tmp_path / locked)
