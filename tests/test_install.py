"""The wheel, away from the checkout, and `kmlab init`."""

import os
import zipfile

from labs import results, started

from kmlab.cli import main
from kmlab.datasets import LAB


def test_init_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "experiments.yaml").write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / "experiments.yaml").read_text() == "mine"
    assert f"kept {tmp_path / 'experiments.yaml'}" in capsys.readouterr().out
    for name in ("notebooks/01_four_clusters.ipynb", "data/four_clusters.txt"):
        assert (tmp_path / name).read_bytes() == (LAB / name).read_bytes()


def test_init_names_a_folder_that_cannot_be_made(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["init", str(tmp_path / "file")]) == 2
    assert str(tmp_path / "file") in capsys.readouterr().err


def test_the_wheel_carries_a_lab_that_runs(tmp_path):
    def python_m(*arguments, cwd):
        with started(*arguments, cwd=cwd, env=os.environ | {"PYTHONPATH": str(site)}) as process:
            output = process.communicate()[0]
        assert process.returncode == 0, output

    site, lab = tmp_path / "site", tmp_path / "lab"
    python_m("hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=LAB)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    (site / "kmlab/lab/data/only_in_the_wheel.txt").touch()
    python_m("kmlab", "init", lab, cwd=tmp_path)
    assert (lab / "data/only_in_the_wheel.txt").exists()
    assert {path.name for path in lab.glob("notebooks/*")} == {
        path.name for path in LAB.glob("notebooks/*.ipynb")
    }
    plan = lab / "experiments.yaml"  # one run is enough
    plan.write_bytes(plan.read_bytes().replace(b"k: [2, 3, 4]", b"k: [3]"))
    python_m("kmlab", "run", "--only", "uniform_3d", cwd=lab)
    (tutorial,) = [row for row in results(lab / "runs") if (row["k"], row["status"]) == ("3", "ok")]
    assert (tutorial["sse"], tutorial["passes"]) == ("7.018822468", "8")  # as in Octave
    assert b"compiling" not in (lab / "runs" / tutorial["folder"] / "page.html").read_bytes()
