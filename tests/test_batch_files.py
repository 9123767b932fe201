"""A run reads what it would in Jupyter, is repeated when that changes, and keeps what it writes to itself."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from unittest.mock import Mock

import papermill
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from labs import TOKEN, results, write_lab, write_notebook

from kmlab.batch import lab, workspace
from kmlab.batch.runner import run_batch
from kmlab.recording import MIME

IMPORTS = """import ctypes, json, os, sqlite3, sys
from pathlib import Path

def in_c(name):
    c = ctypes.CDLL("msvcrt" if os.name == "nt" else None)
    c.fopen.restype = ctypes.c_void_p
    return chr(c.fgetc(ctypes.c_void_p(c.fopen(name.encode(), b"r"))))"""
PARQUET = "import pyarrow.parquet as pq\nvalue = pq.read_table({})['a'].to_pylist()"
# {far}, $FAR and `name` are one absolute path outside the lab.
WAYS = {
    "absolute": "value = open('{far}/c').read()",
    "joined": "value = (Path('{far}/') / 'a.txt').read_text()",
    "computed": "value = open(os.environ['FAR'] + '/c').read()",
    "folder_parameter": "value = [p.read_text() for p in sorted(Path(name).glob('*.txt'))]",
    "pythonpath": "import on_path\nvalue = on_path.WORD",
    "sys_path": "sys.path.append(os.environ['FAR'] + '/lib')\nimport added\nvalue = added.WORD",
    "helper_opens": "import json, helper\nvalue = helper.read()",
    "helper_asks": "import json, helper\nvalue = helper.ask()",
    "exists_far": "value = os.path.exists(os.environ['FAR'] + '/flag')",
    "size": "value = os.path.getsize('../data/sized')",
    "glob": "value = [p.read_text() for p in sorted(Path('parts').glob('*.csv'))]",
    "above": "value = open('../../beside/x.txt').read() + open('../../above.txt').read()",
    "linked_folder": "value = [p.read_text() for p in Path('../data').glob('*/*.txt')]",
    "hidden": "value = open('../.settings/x.txt').read()",
    "parquet": PARQUET.format("'../data/t.parquet'"),
    "parquet_far": PARQUET.format("os.environ['FAR'] + '/t.parquet'"),
    "parquet_folder": PARQUET.format("os.environ['FAR'] + '/set'"),
    "sqlite": "value = sqlite3.connect(os.environ['FAR'] + '/d.db').execute('select * from t').fetchall()",
    "c": "value = in_c('../data/c.bin')",
    "c_far": "value = in_c('{far}/c')",
    "variable": "value = os.environ['WORD']",
}


@pytest.fixture
def notices_reads(tmp_path_factory):
    """Whether this disk keeps access times. If not, any change in the lab repeats every run."""
    return workspace.Workspace(str(tmp_path_factory.mktemp("probe")), {}).notices_reads


def link_folder(link, target):
    if os.name == "nt":
        subprocess.run(["cmd", "/c", "mklink", "/J", link, target], check=False, capture_output=True)
    else:
        link.symlink_to(target)


def write(files):
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def test_every_way_to_a_file_agrees_with_papermill_as_it_changes(tmp_path, monkeypatch, notices_reads):
    home, far = tmp_path / "project/lab", tmp_path / "far"
    here, data = home / "notebooks", home / "data"
    monkeypatch.setenv("PYTHONPATH", str(far / "path"), prepend=os.pathsep)
    monkeypatch.setenv("FAR", str(far))

    def fill(word):
        texts = [far / "c", far / "a.txt", far / "elsewhere/x.txt", data / "sized", data / "c.bin"]
        texts += [here / "read.txt", here / "parts/1.csv", home / ".settings/x.txt"]
        write(dict.fromkeys([*texts, home.parent / "beside/x.txt", home.parent / "above.txt"], word))
        write(dict.fromkeys([far / "path/on_path.py", far / "lib/added.py"], f"WORD = {word!r}"))
        (far / "set").mkdir(exist_ok=True)
        for path in (data / "t.parquet", far / "t.parquet", far / "set/1.parquet"):
            pq.write_table(pa.table({"a": [word]}), path)
        with closing(sqlite3.connect(far / "d.db")) as database:
            database.executescript(f"drop table if exists t; create table t as select '{word}'")
        monkeypatch.setenv("WORD", word)

    fill("a")
    link_folder(data / "linked", far / "elsewhere")
    helper = "import os\nread = lambda: open('read.txt').read()\nask = lambda: os.path.exists('cfg.txt')"
    write({here / "helper.py": helper})
    ways = {name: code.replace("'{far}/", f"'{far.as_posix()}/") for name, code in WAYS.items()}
    if not (data / "linked").exists():  # the disk has no links to folders
        del ways["linked_folder"], ways["above"], ways["hidden"]
    cells = {name: f"{code}\nkmlab.record({name}=value)" for name, code in ways.items()}
    experiments = {name: {"notebook": f"notebooks/{name}.ipynb"} for name in [*ways, "reads_nothing"]}
    experiments["folder_parameter"]["parameters"] = {"name": str(far)}
    for name in experiments:
        write_notebook(here / f"{name}.ipynb", IMPORTS, cells.get(name, ""))
    write({home / "experiments.yaml": json.dumps({"experiments": experiments})})
    everything = write_notebook(tmp_path / "all.ipynb", IMPORTS, *cells.values())

    options = {"kernel_name": "python3", "language": "python", "cwd": here}

    def compared():
        # With this many at a time, the fork server does not load the plots first.
        summary = run_batch(home / "experiments.yaml", home / "runs", jobs=11 if psutil.LINUX else 2)
        plain = papermill.execute_notebook(everything, None, {"name": str(far)}, **options)
        records = [out.data[MIME] for cell in plain.cells for out in cell.outputs if "data" in out]
        expected = {name: value for record in records for name, value in record["results"].items()}
        stored = [json.loads(path.read_bytes()) for path in home.glob("runs/*/*/run.json")]
        assert {name: value for run in stored for name, value in run["results"].items()} == expected
        assert run_batch(home / "experiments.yaml", home / "runs") == (0, len(experiments), 0)
        return expected, summary

    first, _ = compared()
    fill("bb")
    (far / "flag").touch()
    second, summary = compared()
    assert [name for name in ways if first[name] == second[name]] == ["helper_asks"]
    assert summary.reused == (2 if notices_reads else 0)  # so each of the others was noticed by itself
    write({here / "cfg.txt": "", here / "parts/2.csv": "new"})
    run_batch(home / "experiments.yaml", home / "runs", only=["helper_asks", "glob"])
    rows = {row["experiment"]: row for row in results(home / "runs")}
    assert (rows["helper_asks"]["helper_asks"], rows["glob"]["glob"]) == ("true", '["bb", "new"]')


def test_what_changes_no_result_repeats_no_run(tmp_path, notices_reads):
    code = "import tempfile\nwith tempfile.TemporaryDirectory() as d: open(d + '/x', 'w').close()"
    path = write_lab(tmp_path, "open('../a.txt').read()", code, settings="grid: {k: [1]}")
    write({tmp_path / "a.txt": "a", tmp_path / "notes.md": "a"})
    assert run_batch(path, tmp_path / "runs") == (1, 0, 0)
    (tmp_path / "a.txt").touch()
    write_notebook(tmp_path / "notebooks/Untitled.ipynb")
    write({tmp_path / ".git/index": "", tmp_path / "env/pyvenv.cfg": "", tmp_path / "~$open.xlsx": ""})
    if notices_reads:
        write({tmp_path / "notes.md": "edited"})
    path.write_text(path.read_text().replace("[1]", "[1, 2]"))
    assert run_batch(path, tmp_path / "runs") == (1, 1, 0)
    moved = tmp_path.rename(tmp_path.with_name(f"{tmp_path.name}-moved"))
    assert run_batch(moved / path.name, moved / "runs") == (0, 2, 0)


def test_a_new_version_of_a_package_repeats_the_run(tmp_path, monkeypatch):
    site = tmp_path / "site-packages"
    write({site / "thing/__init__.py": "", site / "thing-1.0.dist-info/METADATA": ""})
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.setattr("kmlab.batch.stamps.SITES", [str(site)])  # as if this process had started with it
    path = write_lab(tmp_path / "lab", "import thing")
    assert [run_batch(path, tmp_path / "runs").ran for _ in range(2)] == [1, 0]
    (site / "thing-1.0.dist-info").rename(site / "thing-1.1.dist-info")
    assert run_batch(path, tmp_path / "runs").ran == 1


def test_in_doubt_a_run_is_repeated(tmp_path, monkeypatch):
    code = """import os, subprocess, sys
if name == "program": subprocess.run([sys.executable, "-S", "-c", ""])
if name == "shell": get_ipython().system("echo")
if name == "workers":
    from concurrent.futures import ProcessPoolExecutor
    with ProcessPoolExecutor(1) as pool: pool.submit(os.path.exists, "").result()
if name == "edited": open(os.environ["FILE"], "a").write(open(os.environ["FILE"]).read())
if name == "library": import joblib; joblib.cpu_count(only_physical_cores=True)"""
    write({tmp_path / "file": "a"})
    monkeypatch.setenv("FILE", str(tmp_path / "file"))
    path = write_lab(
        tmp_path / "lab", code, settings="grid: {name: [program, shell, workers, edited, library]}"
    )
    assert [run_batch(path, tmp_path / "runs", jobs=5) for _ in range(2)] == [(5, 0, 0), (4, 1, 0)]


@pytest.mark.parametrize("means", ["copies", "links", "no privileges"])
def test_runs_side_by_side_keep_their_files_apart_and_leave_the_lab_as_it_was(tmp_path, monkeypatch, means):
    """Each writes, waits until the other has, and reads back. The third gets a workspace that was used."""
    if means != "copies":
        monkeypatch.setattr(lab, "LOCAL_ROOM", (0, 0))
    if means == "no privileges":
        monkeypatch.setattr(os, "symlink", Mock(side_effect=OSError("A required privilege is not held")))
    code = """import os, shutil, time
from pathlib import Path
names = ["new.txt", "old.txt", "../up.txt", "../../above.txt", "made/deep.txt"]
start = sorted(os.listdir()) + [open("../doomed/x.txt").read()]
os.mkdir("made")
for name in names: Path(name).write_text(str(k))
with open("log.txt", "a") as log: log.write(str(k))
shutil.rmtree("../doomed")
Path(os.environ["GATE"], str(k)).touch()
while len(os.listdir(os.environ["GATE"])) < 2: time.sleep(0.01)
kmlab.record(start=" ".join(start), back="".join(open(name).read() for name in [*names, "log.txt"]))"""
    home, out = tmp_path / "project/lab", tmp_path / "out"
    path = write_lab(home, code, settings="grid: {k: [1, 2, 3]}")
    mine = ["notebooks/old.txt", "notebooks/log.txt", "doomed/x.txt", "../above.txt"]
    write({home / name: "mine" for name in mine})
    (tmp_path / "gate").mkdir()
    monkeypatch.setenv("GATE", str(tmp_path / "gate"))
    before = {file: file.is_file() and file.read_bytes() for file in home.parent.rglob("*")}
    assert run_batch(path, out, jobs=2) == (3, 0, 0)
    assert {file: file.is_file() and file.read_bytes() for file in home.parent.rglob("*")} == before
    for row in results(out):
        k, files = row["k"], out / row["folder"] / "files"
        assert (row["start"], row["back"]) == ("log.txt n.ipynb old.txt mine", f"{k * 5}mine{k}")
        kept = {file.relative_to(files).as_posix(): file.read_text() for file in files.rglob("*.txt")}
        names = ["new.txt", "old.txt", "up-1/up.txt", "up-2/above.txt", "made/deep.txt"]
        assert kept == dict.fromkeys(names, k) | {"log.txt": f"mine{k}"}


def test_c_code_overwrites_only_its_own_copy_and_runs_take_turns_at_an_absolute_path(tmp_path):
    code = """import time, pyarrow as pa, pyarrow.parquet as pq
pq.write_table(pa.table({"k": [k]}), "t.parquet")
with open(name, "w") as file: file.write(str(k))
time.sleep(0.7)
kmlab.record(back=[pq.read_table("t.parquet")["k"][0].as_py(), int(open(name).read())])"""
    settings = f"grid: {{k: [1, 2]}}\nparameters: {{name: '{tmp_path / 'shared.txt'}'}}"
    path = write_lab(tmp_path / "lab", code, settings=settings)
    write({tmp_path / "lab/notebooks/t.parquet": "mine"})
    assert run_batch(path, tmp_path / "runs", jobs=2) == (2, 0, 0)
    assert [row["back"] for row in results(tmp_path / "runs")] == ["[1, 1]", "[2, 2]"]
    assert (tmp_path / "lab/notebooks/t.parquet").read_text() == "mine"
    assert run_batch(path, tmp_path / "runs") == (0, 2, 0)
    (tmp_path / "shared.txt").unlink()
    assert run_batch(path, tmp_path / "runs", only=["e"]).ran == 2


def test_a_run_fails_if_c_code_overwrote_a_file_that_runs_share(tmp_path, monkeypatch):
    monkeypatch.setattr(lab, "LOCAL_ROOM", (0, 0))
    code = "import sqlite3\nsqlite3.connect('big.db').executescript(f'create table t{k} (a)')"
    path = write_lab(tmp_path, code, settings="grid: {k: [1, 2]}")
    write({tmp_path / "notebooks/big.db": ""})
    assert run_batch(path, tmp_path / "runs", jobs=2) == (0, 0, 2)
    assert "big.db changed" in results(tmp_path / "runs")[0]["error"]
    write({tmp_path / "notebooks/big.db": ""})
    assert run_batch(path, tmp_path / "runs", jobs=1) == (2, 0, 0)


def test_a_file_from_outside_is_never_moved_into_the_copy(tmp_path):
    code = f"""import shutil, tempfile
shutil.move(tempfile.mkdtemp(), "its_own")
shutil.move({str(tmp_path / "inbox/only.csv")!r}, "done.csv")"""
    write({tmp_path / "inbox/only.csv": "mine"})
    os.utime(tmp_path / "inbox/only.csv", (10**9, 10**9))
    run_batch(write_lab(tmp_path / "lab", code), tmp_path / "runs")
    assert "only.csv would be lost" in results(tmp_path / "runs")[0]["error"]
    assert (tmp_path / "inbox/only.csv").read_text() == "mine"


def test_a_disk_without_access_times_counts_every_file_as_read(tmp_path, monkeypatch):
    monkeypatch.setattr(
        workspace.Workspace, "notices_reads", property(lambda _: False, lambda *_: None), False
    )
    path = write_lab(tmp_path, TOKEN)
    for text, ran in [("a", 1), ("a", 0), ("b", 1)]:
        write({tmp_path / "x.bin": text, path: path.read_text() + "# edited\n"})
        assert run_batch(path, tmp_path / "runs").ran == ran


def test_a_parameter_leads_from_the_lab_unless_it_is_only_a_word(tmp_path):
    defaults = "a = ''\nb = ''\nout_dir = ''\nword = ''\nown = ''"
    code = """import os
kmlab.record(found=[open(a).read(), *os.listdir(b), *os.listdir(out_dir), word, own, os.getcwd()])"""
    settings = "parameters: {a: ../far.txt, b: data/, out_dir: data, word: data, own: ./}"
    path = write_lab(home := tmp_path / "lab", settings=settings)
    write_notebook(home / "notebooks/n.ipynb", code, defaults=defaults)
    write({tmp_path / "far.txt": "far", home / "data/x": ""})
    run_batch(path, home / "runs")
    found = json.loads(results(home / "runs")[0]["found"])
    assert found == ["far", "x", "x", "data", "./", str((home / "notebooks").resolve())]
