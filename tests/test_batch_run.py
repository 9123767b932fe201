"""What a batch writes, and when it runs something again."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pytest
from bs4 import BeautifulSoup
from labs import TOKEN, results, write_lab, write_notebook

import kmlab
from kmlab.batch import kernel, runner, stamps
from kmlab.batch.runner import run_batch
from kmlab.cli import main


def test_each_ingredient_reruns_and_nothing_else_does(tmp_path):
    code = """import helper
named, listed = open("../named.txt").read(), open("../listed" + ".txt").read()
kmlab.record(read=open(data_path).read() + named + listed + helper.WORD)"""
    settings = "parameters: {k: 1, data_path: data.txt}\ninputs: [list*.txt]"
    path, out = write_lab(tmp_path, code, TOKEN, settings=settings), tmp_path / "out"
    notebook, helper = tmp_path / "notebooks/n.ipynb", tmp_path / "notebooks/helper.py"
    texts = [tmp_path / name for name in ("data.txt", "named.txt", "listed.txt")]
    for file in texts:
        file.write_text("a")
    helper.write_text("WORD = 'a'")
    tokens = set()

    def reran(**options):
        run_batch(path, out, **options)
        (row,) = results(out)
        assert row["status"] == "ok", row["error"]
        new = row["token"] not in tokens
        tokens.add(row["token"])
        return new

    def edit(file, old, new):
        before = file.stat()
        file.write_text(file.read_text().replace(old, new))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))  # only the content tells

    assert reran()
    write_notebook(notebook, code, TOKEN)  # saved again, with other cell ids
    texts[0].touch()
    edit(path, "experiments:", "# a comment\nexperiments:")
    assert not reran()
    for count, file in enumerate([*texts, helper], start=1):
        edit(file, "a", "b")
        assert reran()
        assert results(out)[0]["read"] == "b" * count + "a" * (4 - count)
    edit(path, "k: 1", "k: 2")
    assert reran()
    edit(notebook, "rate = 0.5", "rate = 0.6")
    assert reran()
    (out / results(out)[0]["folder"] / "page.html").write_text("cut")
    assert reran()
    assert reran(force=True)
    assert not reran()


@pytest.mark.parametrize("changed", ["lloyd.py", "pages/templates/base.html", "lab/data/shoppers.csv"])
def test_a_change_to_kmlab_or_its_data_changes_what_runs_are_made_from(tmp_path, monkeypatch, changed):
    shutil.copytree(stamps.PACKAGE, tmp_path / "kmlab", ignore=shutil.ignore_patterns("__pycache__", "lab"))
    shutil.copytree(kmlab.datasets.LAB / "data", tmp_path / "kmlab/lab/data")
    before = stamps.software()
    monkeypatch.setattr(stamps, "PACKAGE", tmp_path / "kmlab")
    monkeypatch.setattr(
        stamps, "BUNDLED", [tmp_path / "kmlab/lab/data" / Path(f).name for f in stamps.BUNDLED]
    )
    assert stamps.software() == before
    (tmp_path / "kmlab" / changed).write_bytes((tmp_path / "kmlab" / changed).read_bytes() + b"\n")
    assert stamps.software() != before


def test_a_run_during_which_kmlab_changed_is_not_reused(tmp_path, monkeypatch):
    path, original = write_lab(tmp_path, TOKEN), runner.software()
    edits = [original | {"code": "edited"}, original]
    monkeypatch.setattr(runner, "software", lambda: edits.pop() if edits else original)
    assert [run_batch(path, tmp_path / "out").ran for _ in range(3)] == [1, 1, 0]
    edits.append(original | {"code": "edited"})
    assert run_batch(path, tmp_path / "out").ran == 1


def test_failures_are_reported_stop_nothing_and_are_never_reused(tmp_path, capsys):
    code = """import os, sys, time
if name == "raises": 1 / 0
if name == "dies": os._exit(1)
if name == "magic": get_ipython().run_line_magic("nosuch", "")
if name == "asserts": assert not name
if name != "silent": kmlab.record(x=1)
if name == "exits": sys.exit(0)"""
    path = write_lab(tmp_path, code, settings="grid: {name: [raises, dies, magic, asserts, exits, silent]}")
    write_notebook(tmp_path / "hangs.ipynb", "while True: pass")
    write_notebook(tmp_path / "slow.ipynb", *["import time; time.sleep(0.5)"] * 8, TOKEN)
    path.write_text(path.read_text() + "  h: {notebook: hangs.ipynb, timeout: 3}\n")
    path.write_text(path.read_text() + "  s: {notebook: slow.ipynb, timeout: 3}\n")
    out = tmp_path / "out"
    assert main(["run", str(path), "--out", str(out), "--jobs", "8"]) == 1
    expected = [
        "cell 4: ZeroDivisionError",
        "cell 4: the kernel died",
        "cell 4: UsageError: Line magic function `%nosuch` not found",
    ]
    expected += ["cell 4: AssertionError", "cell 4: SystemExit", "", "time limit of 3 s", "time limit of 3 s"]
    printed, index = capsys.readouterr().err, BeautifulSoup((out / "index.html").read_bytes(), "html.parser")
    for row, error in zip(results(out), expected, strict=True):
        assert row["status"] == ("failed" if error else "ok")
        assert error in row["error"] and error in printed and error in index.text
        assert (out / row["folder"] / "page.html").exists()
    path.write_text(path.read_text().replace("dies, magic, asserts, exits, ", ""))
    assert run_batch(path, out, only=["e"]) == (0, 1, 1)
    assert [row["experiment"] for row in results(out)] == ["e", "e", "h", "s"]


@pytest.mark.parametrize("can_fork", sorted({kernel.CAN_FORK, False}))
def test_kernels_are_clean_and_belong_to_this_interpreter(tmp_path, monkeypatch, can_fork):
    monkeypatch.setattr(kernel, "CAN_FORK", can_fork)
    if not can_fork:
        monkeypatch.setattr(kernel, "LONGEST_SOCKET_FOLDER", 0)  # TCP, as on Windows
    (spec := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    (spec / "kernel.json").write_text(
        json.dumps({"argv": ["false"], "display_name": "x", "language": "python"})
    )
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("OMP_NUM_THREADS", "999")
    code = """import os, numpy as np, matplotlib.pyplot as plt
plt.plot([0, k])
open("made.txt", "a").write(str(k))
kmlab.record(used=hasattr(np, "used"), draw=np.random.rand(), threads=os.environ["OMP_NUM_THREADS"])
np.used = True"""
    out = tmp_path / "out {braces}"
    assert run_batch(write_lab(tmp_path, code, settings="grid: {k: [1, 2, 3]}"), out, jobs=2) == (3, 0, 0)
    rows = results(out)
    assert len({row["draw"] for row in rows}) == 3
    for row in rows:
        folder = out / row["folder"]
        assert row["used"] == "false" and int(row["threads"]) <= max(1, os.cpu_count() // 2)
        assert (folder / "figure.png").read_bytes().startswith(b"\x89PNG")
        assert (folder / "files/made.txt").read_text() == row["k"]
        assert nbformat.read(folder / "notebook.ipynb", 4).metadata.papermill.parameters == {
            "k": int(row["k"])
        }


def test_users_text_stays_text(tmp_path):
    names = ["=1+1", '<script>alert("地")</script>']
    code = (
        "print(name)\nkmlab.record(claims=[{'says': name, 'measured': name}], k=-len(name), **{name: name})"
    )
    out = tmp_path / "out"
    run_batch(write_lab(tmp_path, code, settings=f"grid: {{name: {json.dumps(names)}}}"), out)
    first, second = results(out)
    assert (first["name"], first["'=1+1"], first["k"], first["result_k"]) == ("'=1+1", "'=1+1", "3", "-4")
    assert second["name"] == names[1]
    for page in (out / "index.html", out / second["folder"] / "page.html"):
        soup = BeautifulSoup(page.read_bytes(), "html.parser")
        assert names[1] in soup.text and not soup.find("script")
        assert all((page.parent / link).exists() for link in _links(soup))


def _links(soup):
    targets = [tag.get("href") or tag.get("src") for tag in soup.select("[href], [src]")]
    return [unquote(target) for target in targets if not target.startswith(("#", "data:"))]


def test_a_full_disk_leaves_earlier_runs_whole(tmp_path, monkeypatch, capsys):
    path, out = write_lab(tmp_path, TOKEN), tmp_path / "out"
    run_batch(path, out)
    before = {file: file.read_bytes() for file in out.rglob("*") if file.is_file()}
    room = iter([True])

    def fsync(_):
        if not next(room, False):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert main(["run", str(path), "--out", str(out), "--force"]) == 2
    assert "No space left on device" in capsys.readouterr().err
    assert {file: file.read_bytes() for file in out.rglob("*") if file.is_file()} == before
    assert run_batch(path, out) == (0, 1, 0)


def test_only_its_own_files_are_replaced_or_removed(tmp_path):
    path = write_lab(tmp_path, "open(f'{k}' + '.txt', 'w').close()", TOKEN, settings="parameters: {k: 1}")
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(ValueError, match="not written by kmlab"):
        run_batch(path, tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"
    run_batch(path, out := tmp_path / "out")
    files = out / results(out)[0]["folder"] / "files"
    (files / "notes.txt").write_text("mine")
    path.write_text(path.read_text().replace("k: 1", "k: 2"))
    run_batch(path, out)
    assert sorted(file.name for file in files.iterdir()) == ["2.txt", "notes.txt"]


def test_notes_in_a_runs_notebook_outlast_a_rerun(tmp_path, capsys):
    path, out = write_lab(tmp_path, TOKEN), tmp_path / "out"
    run_batch(path, out)
    folder = out / results(out)[0]["folder"]
    noted = (folder / "notebook.ipynb").read_bytes().replace(b"import uuid", b"# a comment")  # the same size
    (folder / "notebook.ipynb").write_bytes(noted)
    assert run_batch(path, out) == (0, 1, 0)
    for _ in range(2):
        run_batch(path, out, force=True)
    assert [file.read_bytes() for file in folder.glob("*edited*")] == [noted]
    assert "notebook.edited-1.ipynb" in capsys.readouterr().err


def test_open_files_stop_nothing_and_lose_no_run(tmp_path, monkeypatch, capsys):
    code = "open('t.csv', 'w').write(str(rate))"
    path, out = write_lab(tmp_path, code, settings="grid: {k: [1, 2]}"), tmp_path / "out"
    run_batch(path, out)
    held = [out / "results.csv", out / results(out)[0]["folder"] / "files/t.csv"]
    path.write_text(path.read_text() + "    parameters: {rate: 2}\n")
    with monkeypatch.context() as patch, held[0].open("rb"), held[1].open("rb"):
        if os.name != "nt":  # which alone refuses to replace an open file

            def replace(draft, target):
                if target in held and draft.name.endswith("draft"):
                    raise PermissionError(errno.EACCES, "Access denied")
                os.replace(draft, target)  # noqa: PTH105

            patch.setattr(Path, "replace", replace)
        assert run_batch(path, out) == (1, 0, 1)
    printed = capsys.readouterr().err
    assert "results.csv is open" in printed and "t.csv: " in printed
    assert "e,2,2.0" in (out / "results-new.csv").read_text()
    assert run_batch(path, out) == (1, 1, 0)
    assert [row["rate"] for row in results(out)] == ["2.0"] * 2 and not (out / "results-new.csv").exists()


def test_a_lab_and_runs_of_format_1_open_whole(tmp_path):
    """The archive holds what the first release wrote, and a note in one of its notebooks."""
    shutil.unpack_archive(Path(__file__).parent / "data" / "lab_format1.zip", tmp_path)
    path, out = tmp_path / "experiments.yaml", tmp_path / "runs"
    table = results(out)
    stored = {file: file.read_bytes() for file in out.glob("e/**/*.*")}
    assert run_batch(path, out, only=["other"]) == (1, 0, 0)
    assert stored == {file: file.read_bytes() for file in out.glob("e/**/*.*")}
    index = BeautifulSoup((out / "index.html").read_bytes(), "html.parser")
    assert index.text.count(table[0]["read"]) == 2 and "2 out of date" in index.text
    assert all(f"{row['folder']}/page.html" in _links(index) for row in table)
    assert run_batch(path, out) == (2, 1, 0)
    assert results(out) == table
    assert [b"My note" in file.read_bytes() for file in out.rglob("*edited*")] == [True]
    assert all(file.read_bytes() == old for file, old in stored.items() if file.parent.name == "files")
    (out / ".kmlab-runs.json").write_text('{"format": 999}')
    with pytest.raises(ValueError, match="newer kmlab"):
        run_batch(path, out)


@pytest.mark.skipif(not kernel.CAN_FORK, reason="only Linux has a fork server")
def test_the_fork_servers_warm_up_works_and_imports_no_backend():
    """The server hides a failure here. A backend that is loaded before IPython shows no figures."""
    code = "import sys, kmlab.batch.forkserver as server; server.warm_up(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, text=True
    ).stdout.split()
    assert "kmlab.trials" in loaded and not any("backend_inline" in name for name in loaded)
