"""Tables and a command runner that the tests of segments share."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kmlab
from kmlab.cli import main

SHOPPERS = kmlab.datasets.LAB / "data" / "shoppers.csv"
MEASURES = ["age", "visits_per_month", "basket_eur", "online_share"]


def blobs(n=90, d=3, seed=0):
    """Three far groups in columns of very different units; row i belongs to group i % 3."""
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, d)) + 12 * np.eye(3, d)[np.arange(n) % 3]) * 10.0 ** np.arange(d)
    return pd.DataFrame(X, columns=[f"x{j}" for j in range(d)])


def command(capsys, *arguments):
    """The status, output and errors of `kmlab ARGUMENTS`."""
    status = main([*map(str, arguments)])
    return status, *capsys.readouterr()


def not_found(name):
    """The message for a missing file, whose cause each system words in its own way."""
    with pytest.raises(FileNotFoundError) as caught:
        Path(name).stat()
    return f"{name}: {caught.value.strerror}"
