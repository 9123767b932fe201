"""nbval passes much that is wrong. These tests close the gaps, and show that it catches a changed number."""

import subprocess
import sys

import nbformat
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import kmlab
from kmlab.batch.execute import execute
from kmlab.recording import FILM, MIME

LAB = kmlab.datasets.LAB
NOTEBOOKS = sorted((LAB / "notebooks").glob("*.ipynb"))


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def tagged(notebook, tag):
    (cell,) = (cell for cell in notebook.cells if tag in cell.metadata.get("tags", []))
    return cell


def results(notebook):
    return code_cells(notebook)[-1].outputs[-1].data[MIME]["results"]


@pytest.fixture(params=NOTEBOOKS, ids=lambda path: path.stem)
def notebook(request):
    return nbformat.read(request.param, 4)


def test_the_notebooks_are_found():
    assert {f"{number:02}" for number in range(1, 11)} <= {path.name[:2] for path in NOTEBOOKS}


def test_every_cell_was_run_in_order_and_none_escapes_nbval(notebook):
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        assert not any(
            mark in f"{cell.source} {cell.metadata}".lower() for mark in ("nbval", "raises-exception")
        )
        assert not any(
            output.output_type == "error" or output.get("name") == "stderr" for output in cell.outputs
        )
    assert results(notebook)


def test_it_reads_well_without_a_kernel(notebook):
    assert any("image/png" in output.get("data", {}) for output in tagged(notebook, "main-figure").outputs)
    text = nbformat.writes(notebook)
    assert "application/vnd.jupyter.widget" not in text  # a dead widget would hide its still
    assert FILM not in text
    assert len(text) < 500_000
    for output in (output for cell in code_cells(notebook) for output in cell.outputs):
        for mime in {"image/png", "image/jpeg"} & set(output.get("data", {})):
            assert len(output.metadata[mime]["alt"]) > len("Figure: ")


def test_nbval_fails_when_a_number_changes(tmp_path):
    """Move one coordinate of the data, and nothing else. The stored outputs must no longer pass."""
    notebook = nbformat.read(NOTEBOOKS[0], 4)
    nbformat.write(notebook, tmp_path / "same.ipynb")
    code_cells(notebook)[1].source = code_cells(notebook)[1].source.replace(
        "plots.scatter(", "X = X.copy()\nX[0, 0] += 0.01\nplots.scatter("
    )
    nbformat.write(notebook, tmp_path / "changed.ipynb")

    command = [sys.executable, "-m", "pytest", "-c", LAB / "pyproject.toml", "--rootdir=.", "-rA", "."]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    failed = [line for line in run.stdout.splitlines() if line.startswith("FAILED")]
    assert run.returncode == 1
    assert "PASSED same.ipynb" in run.stdout
    assert all("changed.ipynb" in line for line in failed)
    assert any(f"Cell {len(code_cells(notebook)) - 1}" in line for line in failed)  # the recorded results
    assert "Cell outputs differ" in run.stdout
    assert "caused an exception" not in run.stdout


@pytest.mark.parametrize(
    ("number", "columns", "result"),
    [
        (1, 5, "best_sse"),
        (2, 2, "sse"),
        (3, 3, "sse"),
        (4, 4, None),
        (5, 2, "rescued_sse"),
        (6, 1, None),
        (8, 2, "sse"),
    ],
)
def test_it_runs_on_other_points_with_other_parameters(tmp_path, number, columns, result):
    groups = np.random.default_rng(0).normal(size=(20, 2, columns)) + np.array([[0], [30]])
    path = tmp_path / "points.txt"
    np.savetxt(path, groups.reshape(40, columns))
    notebook, error = execute(NOTEBOOKS[number - 1], {"k": 2, "seed": 7, "data_path": str(path)})
    assert error is None
    if result:
        assert results(notebook)[result] == pytest.approx(20 * groups.var(axis=0).sum())
    else:
        assert " of 40" in str([cell.outputs for cell in code_cells(notebook)])
    assert "agrees: False" not in str(notebook.cells)


def test_the_code_that_the_lessons_show_agrees_with_kmlab():
    for number, check in (1, "own steps give: True"), (3, "agrees: True"), (4, "same runs: True"):
        outputs = str([cell.outputs for cell in code_cells(nbformat.read(NOTEBOOKS[number - 1], 4))])
        assert check in outputs
        assert check.replace("True", "False") not in outputs


@pytest.mark.parametrize("path", NOTEBOOKS[:4], ids=lambda path: path.stem)
def test_the_best_is_proved(path):
    outputs = [cell.outputs for cell in code_cells(nbformat.read(path, 4))]
    assert "more than 0.01% lower" in str(outputs)


def test_the_students_own_update_drives_notebook_1():
    notebook = nbformat.read(NOTEBOOKS[0], 4)
    for cell in code_cells(notebook):
        cell.source = cell.source.replace("X[labels == j].mean(axis=0)", "np.median(X[labels == j], axis=0)")
    notebook, error = execute(notebook)
    assert error is None

    X = kmlab.datasets.four_clusters()
    centers = kmlab.seeding.start(X, 4, "box", 2)
    for _ in range(20):
        errors = np.square(X[:, None] - centers).sum(axis=2)
        centers = np.array([np.median(X[errors.argmin(axis=1) == j], axis=0) for j in range(4)])
    assert results(notebook)["sse"] == pytest.approx(errors.min(axis=1).sum())
    assert (
        f"SSE {errors.min(axis=1).sum():.5g}"
        in tagged(notebook, "main-figure").outputs[-1].data["text/plain"]
    )
    assert "to its mean" not in str([cell.outputs for cell in code_cells(notebook)])


@pytest.mark.parametrize("shape", [kmlab.shapes.stretched, kmlab.shapes.unequal_spread])
def test_the_mixture_is_a_remedy_at_every_seed_of_the_slider(shape):
    names = {}
    for cell in code_cells(nbformat.read(NOTEBOOKS[5], 4))[:4]:
        exec(cell.source, names)
    with threadpool_limits(1):  # on tiny matrices threads only get in each other's way
        for seed in range(100):
            X, truth = shape(1.0, seed)
            assert kmlab.shapes.agreement(truth, names["mixture"](X, 3)) >= 0.9
