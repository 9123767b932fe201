"""Saving segments, and putting next month's rows into them."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import SHOPPERS, blobs, command

import kmlab

FORMAT_1 = Path(__file__).parent / "data" / "model_format1.json"


def customers(n=400, seed=0):
    rng = np.random.default_rng(seed)
    rich = rng.random(n) < 0.3
    return pd.DataFrame(
        {
            "mass": rng.normal(70, 8, n).round(1),
            "spend": (rng.lognormal(3, 1, n) * np.where(rich, 30, 1) * (rng.random(n) < 0.8)).round(2),
            "change": rng.normal(0, 5, n).round(2),
        }
    )


def test_a_model_of_format_1_still_opens():
    """It has a log scale, a unit, a category, trimming and names. Never write this file again."""
    new = b"""plan;spend;age\npro;900,5 kg;61\nbasic;2,5 kg;24\n;3 kg;25\nplus;40 kg;-999\nplus;40 kg;400\n"""
    added = kmlab.load(FORMAT_1).assign(io.BytesIO(new)).added.astype(object).fillna("")
    assert added.to_numpy().tolist() == [
        [2, "Große", ""],
        [0, "Small", ""],
        [0, "Small", "some values missing"],
        [1, "Middle", "some values missing"],
        ["", "", "set aside"],
    ]


@pytest.mark.parametrize("options", [[], ["--trim", 0.05], ["--columns", "town,age,online_share", "-k", 5]])
def test_the_original_file_gets_its_labels_back(capsys, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    assert command(capsys, "cluster", SHOPPERS, *options)[0] == 0
    pd.read_csv(SHOPPERS, dtype=str).iloc[:, ::-1].to_csv("again.csv", index=False)
    status, out, _ = command(capsys, "assign", "shoppers_clusters/model.json", "again.csv")
    first, again = map(
        pd.read_csv, ["shoppers_clusters/shoppers_clustered.csv", "again_assigned/again_assigned.csv"]
    )
    pd.testing.assert_frame_equal(first, again[first.columns])
    assert status == 0 and first.cluster_name[0] in out
    found = json.loads(command(capsys, "assign", "shoppers_clusters", "again.csv", "--json")[1])
    assert (found["rows"], found["labels"]) == (240, first.cluster.replace(np.nan, None).tolist())


def test_real_tables_get_their_labels_back(reference_data, tmp_path):
    for name in ("Country-data.csv", "bfi.csv", "AirQualityUCI.csv"):
        result = kmlab.cluster(path := reference_data / "tables" / name, 4)
        result.save(tmp_path / "model.json")
        reordered = pd.read_csv(path, dtype=str).iloc[:, ::-1].to_csv(index=False).encode()
        assert kmlab.load(tmp_path).predict(io.BytesIO(reordered)).equals(result.labels)


def test_the_model_holds_no_row():
    frame = blobs(3000)
    stored = kmlab.cluster(frame, 3).model.to_json().decode()
    assert len(stored) < 3000 and not any(f"{value:.12g}"[:9] in stored for value in frame.x0[:300])


def test_far_rows_are_marked_and_keep_a_segment():
    new = blobs(30, seed=1)
    new.loc[7, "x1"] = 5000
    added = kmlab.cluster(blobs(300), 3).model.assign(new).added
    assert added.cluster_note.dropna().to_dict() == {7: "far from every segment"}
    assert added.cluster.notna().all()


@pytest.mark.parametrize(
    ("column", "factor"), [("mass", 2.2), ("mass", 1e-3), ("spend", 100), ("spend", 1e-3), ("change", 100)]
)
def test_another_scale_is_refused(column, factor):
    model, new = kmlab.cluster(customers(), 3).model, customers(50, seed=1)
    new[column] *= factor
    with pytest.raises(ValueError, match=f"'{column}' is on another scale"):
        model.predict(new)
    assert model.predict(new, same_scale=True).notna().all()


def test_drift_single_segments_and_single_rows_are_accepted():
    result, new = kmlab.cluster(customers(), 4), customers(2000, seed=1)
    labels = result.predict(new)
    for rows in (*(rows for _, rows in new.groupby(labels)), new.nlargest(100, "spend"), new[:1]):
        assert result.predict(rows).equals(labels[rows.index])
    assert result.predict(new * 1.2).notna().all()


def test_a_missing_column_is_named():
    with pytest.raises(ValueError, match="x1"):
        kmlab.cluster(blobs(), 3).predict(blobs().drop(columns="x1"))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda model: model.update(format=2), "upgrade kmlab"),
        (lambda model: model.pop("columns"), "lacks 'columns'"),
        (lambda model: model["columns"].pop(), "do not fit"),
        (lambda model: model["columns"][0].update(spread=0), "do not fit"),
        (lambda model: model["segments"][0].update(name="Middle"), "a name of its own"),
    ],
)
def test_a_spoilt_model_gets_one_line(capsys, tmp_path, spoil, cause):
    spoil(model := json.loads(FORMAT_1.read_bytes()))
    (path := tmp_path / "model.json").write_bytes(json.dumps(model).encode())
    status, _, err = command(capsys, "assign", path, SHOPPERS)
    assert (status, err.count("\n")) == (2, 1) and cause in err


def test_saving_replaces_nothing_but_a_model(tmp_path):
    (path := tmp_path / "data.csv").write_bytes(b"x\n1\n")
    with pytest.raises(ValueError, match="not a model"):
        kmlab.cluster(blobs(), 3).save(path)
    assert path.read_bytes() == b"x\n1\n"
