"""Each kind of file is read, or refused by its name."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse
import xlwt
from test_tables_read import NAMES, VALUES, lines, read

from kmlab.tables import read_points, read_table, sheet_names

CSV = "\n".join(lines()).encode()
LABELS = np.arange(30) % 3 + 1.0


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def test_the_sheet_with_the_data_is_found():
    data = [["Title"], [], [None, *NAMES], *([None, *row] for row in VALUES.tolist())]
    content = workbook(notes=[["Read me"], ["Version", 2]], data=data, small=[["x"], [1], [5]])
    np.testing.assert_allclose(read(content)[1].values, VALUES)
    assert read(content, sheet="small")[1].columns == read(content, sheet="3")[1].columns == ["x"]
    with pytest.raises(ValueError, match="no sheet 'dat'; the file has notes, data, small"):
        read(content, sheet="dat")


def test_a_workbooks_own_numbers_do_not_take_the_decimal_mark_of_its_text():
    content = workbook(s=[["a", "b"], [1.234, "1,5"], [2.345, "2,25"], ["3,5", "1.000,5"]])
    assert read(content)[1].values.tolist() == [[1.234, 1.5], [2.345, 2.25], [3.5, 1000.5]]


def test_vast_workbooks_are_refused_unread(monkeypatch):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(content)
    with pytest.raises(ValueError, match="limit"):
        read(content.getvalue())
    monkeypatch.setattr("kmlab.tables.grid.MAX_BYTES", 10**6)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2 * 10**6)
    with pytest.raises(ValueError, match="over 1 MB"):
        read(content.getvalue())


def test_xls_mat_and_npy(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (i, j), value in np.ndenumerate(VALUES):
        sheet.write(i, j, value)
    book.save(tmp_path / "a.xls")
    scipy.io.savemat(tmp_path / "a.mat", {"X": VALUES, "y": np.ones(30), "note": "text"})
    scipy.io.savemat(tmp_path / "vectors.mat", dict(zip(NAMES, VALUES.T, strict=True)) | {"k": 3})
    np.save(tmp_path / "a.npy", VALUES.astype(">f8"))
    np.save(tmp_path / "records.npy", np.rec.fromarrays(VALUES.T, names=NAMES))
    (tmp_path / "really_text.xls").write_text("\n".join(lines("\t")))
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(read_points(path), VALUES, err_msg=path.name)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{"a": 1}], object))
    with pytest.raises(ValueError, match="allow_pickle=False"):
        read_points(tmp_path / "objects.npy")


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def mat(format="5", **variables):
    scipy.io.savemat(content := io.BytesIO(), variables, format=format)
    return content.getvalue()


def cell(*items):
    cells = np.empty(len(items), object)
    for place, item in enumerate(items):
        cells[place] = item
    return cells


ARFF = "% a remark\n@RELATION r\n" + "".join(f"@attribute {name} numeric\n" for name in NAMES)
ARFF += "@attribute kind {1,2,3,4,5}\n@data\n" + "".join(
    f"{row},{i % 5 + 1}\n" for i, row in enumerate(lines()[1:])
)
READ = {
    "gzip": gzip.compress(CSV),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zstd": pa.compress(CSV, "zstd", asbytes=True),
    "zip": zipped(only=CSV),
    "parquet": pd.DataFrame(VALUES, columns=NAMES).to_parquet(),
    "arff": ARFF,
    "arff from Windows": ARFF.replace("\n", "\r\n"),
    "mat v4": mat("4", X=VALUES),
    "struct": mat(data={"points": VALUES, "source": "a survey"}, y=LABELS),
    "struct of columns": mat(data=dict(zip(NAMES, VALUES.T, strict=True))),
    "struct for each row": mat(data=np.rec.fromarrays(VALUES.T, names=NAMES)),
    "cell": mat(data=cell(VALUES, "a survey"), y=LABELS),
    "cell for each row": mat(data=cell(*VALUES), y=LABELS),
    "cell for each number": mat(data=np.array([NAMES, *VALUES.tolist()], object), y=LABELS),
    "sparse": mat(X=scipy.sparse.csc_matrix(VALUES), y=LABELS),
    "matrix and its centres": mat(X=VALUES, centres=VALUES[:2]),
    "a long cell": "\n".join(
        f"{row},{'x' * 140_000 * (i == 3)}" for i, row in enumerate(lines(header=False))
    ),
}
REFUSED = [
    (b"PK\x03\x04 cut short", "damaged"),
    (gzip.compress(CSV)[:100], "damaged"),
    (READ["parquet"][:-20], "damaged"),
    (b"MATLAB 7.3 MAT-file", "-v7"),
    (zipped(one=CSV, two=CSV), "a zip archive of one, two"),
    (zipped(**{"word/document.xml": b"", "rels": b""}), "Word"),
    (pickle.dumps(VALUES), "pickle"),
    (pd.DataFrame(VALUES).to_html().encode(), "HTML"),
    *(
        (pd.DataFrame(VALUES).to_json(orient=way).encode(), "JSON")
        for way in ("records", "columns", "values")
    ),
    (b"%PDF-1.4\n" + CSV, "PDF"),
    (b"SQLite format 3\0" + bytes(100), "sqlite"),
    (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
    (b"$FL2@(#) SPSS DATA FILE", "SPSS"),
    (gzip.compress(b"RDX3\nX\n\0\0"), "R data"),
    (mat(X=VALUES, Xval=VALUES[:20]), r"X \(30 x 3\), Xval \(20 x 3\): name one with --sheet"),
    (mat(runs=cell(VALUES, VALUES + 1), y=LABELS), r"runs\{1\} .*runs\{2\}"),
    (mat(images=np.ones((30, 4, 4)), y=LABELS), "3 dimensions"),
]


@pytest.mark.parametrize("kind", READ)
def test_more_kinds_of_file(kind):
    np.testing.assert_allclose(read(READ[kind])[1].values, VALUES)


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause[:12] for _, cause in REFUSED])
def test_other_kinds_are_refused_by_name(content, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        read(content)
    assert "--encoding" not in str(refusal.value)


def test_the_variable_that_was_asked_about_can_be_named():
    content = mat(runs=cell(VALUES + 1, VALUES), y=LABELS)
    assert sheet_names(io.BytesIO(content)) == ["runs{1}", "runs{2}"]
    np.testing.assert_allclose(read(content, sheet="runs{2}")[1].values, VALUES)
    assert sheet_names(io.BytesIO(workbook(a=[[1]], b=[["x"]]))) == ["a", "b"]
    assert sheet_names(io.BytesIO(b"PK\x03\x04")) == sheet_names(io.BytesIO(CSV)) == []


def test_what_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("kmlab.tables.grid.MAX_BYTES", 10**6)
    scipy.io.savemat(matrix := io.BytesIO(), {"X": np.zeros((1000, 1000))}, do_compression=True)
    for content in (gzip.compress(b"1,2\n" * 10**6), matrix.getvalue()):
        with pytest.raises(ValueError, match="over 1 MB"):
            read(content)


def test_a_gene_table_is_read_whole():
    X = np.random.default_rng(0).normal(size=(64, 6830)).round(3)
    np.testing.assert_array_equal(read_points(X), X)


def test_a_file_that_is_not_unicode_shows_its_names():
    table = read_table(io.BytesIO("\n".join(["身長,体重,x", *lines(header=False)]).encode("cp932")))
    assert [d.override for d in table.decisions if "cp932, they are 身長, 体重, x" in d.choice] == [
        "--encoding"
    ]
    assert not any("not Unicode" in d.choice for d in read_table(io.BytesIO(CSV)).decisions)
