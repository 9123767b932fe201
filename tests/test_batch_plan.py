"""experiments.yaml as people type it."""

import itertools
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from labs import write_lab, write_notebook

from kmlab.batch import plan
from kmlab.batch.notebook import Notebook
from kmlab.batch.run import Run
from kmlab.cli import main
from kmlab.datasets import LAB


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("rate: 1e-4", 0.0001),
        ("rate: 2", 2.0),
        ("k: 1e4", 10_000),
        ("k: 010", 10),
        ("k: 10_000", 10_000),
        ("name: no", "no"),
        ("name: 2024-01-31", "2024-01-31"),
        ("name: 12:30", "12:30"),
        ("name: 地区", "地区"),
        ("search: no", False),
        ("search: On", True),
        ("search: &off False", False),
        ("ks: [2, 5.0]", [2, 5]),
        ("data_path: null", None),
    ],
)
def test_a_value_takes_the_type_of_the_default(tmp_path, typed, value):
    (experiment,) = plan.load(write_lab(tmp_path, settings=f"parameters:\n  {typed}"))
    assert repr(experiment.parameters) == repr({typed.split(":")[0]: value})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("gird: {k: [1]}", ":4: e.gird: unknown key 'gird'; did you mean 'grid'"),
        (
            "grid:\n  k: [1]\n  serach: [no]",
            ":6: e.grid.serach: unknown parameter 'serach'; did you mean 'search'",
        ),
        ("grid: {K: [1]}", "did you mean 'k'"),
        ("grid: {k: 3}", "expected a list of values"),
        ("grid: {k: []}", "expected a list of values"),
        ("grid: {k: {from: 3, to: 2}}", "expected a range of 1 to 10,000"),
        ("grid: {k: {from: 0, to: 1e18}}", "expected a range of 1 to 10,000"),
        ("grid: {k: {from: 0, to: 2, step: 0}}", "expected a range"),
        ("grid: {k: {from: 0, to: x}}", "expected a number"),
        ("grid: {k: {from: 0, until: 2}}", "such as {from: 0, to: 9}"),
        ("cases: [{k: 1}, {k: 1}]", "listed twice"),
        ("cases: [{kk: 1}]", "e.cases: unknown parameter 'kk'"),
        ("cases: {k: 1}", "expected a list"),
        ("cases: [{k: 1}]\ngrid: {k: [2]}", "under 'cases' too"),
        ("grid: {k: [3, 3.0]}", "listed twice"),
        ("grid: [k]", "expected name: value pairs"),
        ("grid: {k: [3]}\nparameters: {k: 3}", "under 'parameters' too"),
        ("parameters: {k: three}", 'e.parameters.k: expected a whole number, not "three"'),
        ("parameters: {k: 2.5}", "expected a whole number, not 2.5; a default of 3.0 would allow it"),
        ("parameters: {k: true}", "expected a whole number"),
        ("parameters: {k: .inf}", "expected a whole number"),
        ("parameters: {k: }", "expected a whole number, not null"),
        ("parameters: {search: 1}", "expected true or false"),
        ("parameters: {name: 7}", "expected text"),
        ("parameters: {ks: [3, x]}", "expected a whole number"),
        ("parameters: {data_path: gone.txt}", "unknown file 'gone.txt'"),
        ("parameters:\n  k: 3\n  k: 4", ':6: found duplicate key "k"'),
        ("parameters:\n\tk: 3", ":5: indent with spaces, not tabs"),
        ("parameters: {k: 3", "expected ',' or '}'"),
        ("parameters: {name: !!python/name:os.getcwd }", "tag"),
        ("inputs: [gone/*.csv]", "no file matches"),
        ("description:\xa0pasted\ngrid: {k: [1]}", "no-break spaces"),
        ("timeout: 0", "expected seconds"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_nothing_runs(tmp_path, capsys, settings, message):
    path = write_lab(tmp_path, settings=settings)
    assert main(["run", str(path), "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("k: {from: 2, to: 5}", [2, 3, 4, 5]),
        ("k: {from: 9, to: 2, step: -3}", [9, 6, 3]),
        ("rate: {from: 0, to: 0.3, step: 0.1}", [0.0, 0.1, 0.2, 0.3]),
        ("seed: [0, 0.1]", [0, 0.1]),
    ],
)
def test_a_grid_takes_ranges_and_fractions(tmp_path, typed, values):
    (experiment,) = plan.load(write_lab(tmp_path, settings=f"grid: {{{typed}}}"))
    assert repr([*experiment.grid.values()]) == repr([values])


def test_cases_pair_settings_and_each_meets_the_whole_grid(tmp_path):
    settings = "parameters: {k: 9}\ncases: [{name: a, k: 1}, {name: b}]\ngrid: {seed: [0, 1]}"
    (experiment,) = plan.load(write_lab(tmp_path, settings=settings))
    found = [Run(experiment, point).parameters for point in experiment.points()]
    assert ["{name}{k}{seed}".format(**each) for each in found] == ["a10", "a11", "b90", "b91"]


def test_all_mistakes_are_named_at_once(tmp_path):
    path = write_lab(tmp_path, settings="parameters: {k: x, rat: 1}")
    path.write_text(path.read_text() + "  f:\n    notebook: notebooks/m.ipynb\n")
    with pytest.raises(
        ValueError, match=r"(?s)whole number.*'rate'.*:6: f.notebook.*mean 'notebooks/n.ipynb'"
    ):
        plan.load(path)


@pytest.mark.parametrize(
    "text", ["", "[]", "experiments:", "experiments: [a]", "experiments: {e: 3}", "[" * 600]
)
def test_a_file_of_another_shape_is_refused(tmp_path, text):
    (path := tmp_path / "e.yaml").write_text(text)
    with pytest.raises(ValueError, match=r"expected|nested"):
        plan.load(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = write_lab(tmp_path, settings="parameters: {name: é地}")
    path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").replace("/", "\\").encode(encoding))
    assert plan.load(path)[0].parameters == {"name": "é地"}


def test_anchors_and_merges_share_settings(tmp_path):
    path = write_lab(tmp_path, settings="parameters: {k: 5}")
    path.write_text(path.read_text().replace("e:", "e: &e") + "  f:\n    <<: *e\n    grid: {rate: [1, 2]}\n")
    merged = plan.load(path)[1]
    assert (merged.parameters, merged.points()) == ({"k": 5}, [{"rate": 1}, {"rate": 2}])


def test_a_huge_grid_is_refused_before_it_is_expanded(tmp_path):
    many = list(range(2000))
    with pytest.raises(ValueError, match="8,000,000,000 runs, and the limit is 10,000"):
        plan.load(
            write_lab(tmp_path, settings=f"grid: {{k: {many}, rate: {many}, ks: {[[n] for n in many]}}}")
        )


def test_nested_aliases_are_refused_before_they_are_expanded(tmp_path):
    levels = [f"&a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(ValueError, match="too large"):
        plan.load(write_lab(tmp_path, settings=f"parameters: {{data_path: [&a0 [0], {', '.join(levels)}]}}"))


def test_defaults_are_read_as_python_reads_them(tmp_path):
    cell = "a = 'x=y'  # note\nb: str = '#fff'\nc = (1,\n -2)"
    assert Notebook(write_notebook(tmp_path / "n.ipynb", defaults=cell)).defaults == {
        "a": "x=y",
        "b": "#fff",
        "c": [1, -2],
    }
    with pytest.raises(ValueError, match="only name = literal"):
        Notebook(write_notebook(tmp_path / "n.ipynb", defaults="a = max(1, 2)"))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return plan.load(write_lab(tmp_path_factory.mktemp("lab")))[0]


@given(
    st.lists(st.text(), min_size=1, max_size=4, unique=True), st.sets(st.integers(), min_size=1, max_size=3)
)
def test_each_combination_gets_its_own_safe_folder(plain, names, ks):
    experiment = replace(plain, grid={"name": names, "k": list(ks)})
    runs = [Run(experiment, point) for point in experiment.points()]
    assert [(run.point["name"], run.point["k"]) for run in runs] == list(itertools.product(names, ks))
    assert len({run.folder.casefold() for run in runs}) == len(runs)
    assert all(run.folder.count("/") == 1 and not set(run.folder) & set('.\\:*?"<>|{} \0') for run in runs)


def test_the_shipped_file_covers_every_notebook_with_bundled_data():
    used = {experiment.notebook.path.name for experiment in plan.load(LAB / "experiments.yaml")}
    assert used >= {path.name for path in LAB.glob("notebooks/0[1-6]*.ipynb")}
