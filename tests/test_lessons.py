import re

import nbformat
import numpy as np
import pytest
from PIL import Image

import kmlab
from kmlab import lessons
from kmlab.lessons.exercises import CHECKS

NOTEBOOK = nbformat.read(kmlab.datasets.LAB / "notebooks" / "10_exercises.ipynb", 4)
SOLUTIONS = "\n".join(
    code
    for cell in NOTEBOOK.cells
    for code in re.findall(r"<details>.*?```python(.*?)```", cell.source, re.S)
)


def verdict(name, source, capsys):
    names, exercises = {"np": np}, lessons.Exercises()
    exec(source, names)
    exercises.check(name, names[name])
    return name in exercises.solved, capsys.readouterr().out


def test_the_notebook_asks_for_every_check():
    assert re.findall(r'exercises\.check\("(\w+)"', "".join(c.source for c in NOTEBOOK.cells)) == list(CHECKS)


@pytest.mark.parametrize("name", CHECKS)
def test_the_worked_solution_passes_and_no_answer_does_not(name, capsys):
    assert verdict(name, SOLUTIONS, capsys) == (True, f"{name}: right!\n")
    passed, said = verdict(name, f"def {name}(*arguments): ...", capsys)
    assert not passed
    assert "not answered" in said


@pytest.mark.parametrize(
    ("name", "right", "wrong", "hint"),
    [
        ("assign", ".argmin(axis=1)", ".argmax(axis=1)", "farthest"),
        ("assign", ".argmin(axis=1)", ".argmin(axis=0)", "axis"),
        ("assign", ".argmin(axis=1)", ".argmin(axis=1) + 1", "MATLAB"),
        ("assign", "((X[:, None] - centers) ** 2)", "abs(X[:, None] - centers)", "not their squares"),
        ("assign", "X[:, None] - centers", "X[:, None, :2] - centers[:, :2]", "it should return"),
        ("assign", "X[:, None] - centers", "X - centers", "raised ValueError"),
        ("update", "j].mean(axis=0)", "j].mean()", "axis=0"),
        ("update", "j].mean(axis=0) for j in range(k)", "j].mean(axis=0) for j in range(1, k)", "shape"),
        (
            "sse",
            "((X - centers[labels]) ** 2).sum()",
            "np.linalg.norm(X - centers[labels], axis=1).sum()",
            "squared",
        ),
        ("lloyd", "if np.array_equal(before, labels)", "if (before == labels).any()", "one pass"),
        ("standardize", "X.std(axis=0)", "X.var(axis=0)", "variance"),
        ("standardize", "return (X - X.mean(axis=0)) /", "X -= X.mean(axis=0); return X /", "a copy"),
        ("farthest_first", "centers[assign(X, centers)]", "centers[-1]", "newest"),
        ("change", "joining - leaving", "sum((x - B.mean(0)) ** 2 - (x - A.mean(0)) ** 2)", "means move"),
        ("assign_by_blocks", "abs(X[:, None] - centers)", "(X[:, None] - centers)", "abs"),
        ("update_to_medians", "np.median(X[labels == j], axis=0)", "np.median(X[labels == j])", "axis=0"),
        ("trap", "[10, 0], [10, 1]", "[3, 0], [3, 1]", "9 times"),
        ("trap", "[[5, 0], [5, 1]]", "[[5, 0], [5, 99]]", "No point chooses centre 1"),
        ("orphan", "[0, 1, 6]", "[0, 0, 6]", "same place"),
        ("orphan", "[0, 1, 6]", "[0, 2, 6]", "keeps a point"),
    ],
)
def test_a_plausible_mistake_fails_and_is_named(name, right, wrong, hint, capsys):
    assert right in SOLUTIONS
    passed, said = verdict(name, SOLUTIONS.replace(right, wrong), capsys)
    assert not passed
    assert hint in said


@pytest.mark.parametrize(
    ("path", "k", "cause"),
    [("gone.csv", 2, "'gone.csv' in the folder"), (None, 91, "90"), (None, 0, "k must")],
)
def test_a_bad_parameter_gets_one_line(path, k, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        lessons.points(path, kmlab.datasets.four_clusters, k)
    (line,) = refusal.value._render_traceback_()
    assert "\n" not in line


def test_a_photo_is_upright_small_and_on_white(tmp_path):
    image, turned = Image.new("RGBA", (2000, 1000), (0, 0, 0, 0)), Image.Exif()
    turned[0x0112] = 6  # as a phone marks a portrait
    image.save(tmp_path / "clear.png", exif=turned)
    photo = lessons.photo(str(tmp_path / "clear.png"))
    assert photo.shape == (640, 320, 3)
    assert photo.min() == 255
