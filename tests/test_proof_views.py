"""Notebook 08's picture and slider."""

import numpy as np
import pytest

import kmlab
from kmlab.plots.proof import CELLS, SHADES, price_picture
from kmlab.widgets.proof import Prover


def test_discs_have_the_root_of_the_price_and_the_map_is_darkest_at_the_peak():
    picture = price_picture([[0, 0], [2, 0], [9, 5]], [4, 4, 1], [1, 0])
    assert picture.discs.collections[0].get_widths().tolist() == [4, 4, 2]
    (image,) = picture.map.images
    left, right, bottom, top = image.get_extent()
    darkest = np.argwhere((image.get_array() == SHADES(1.0, bytes=True)).all(axis=2)).mean(axis=0) + 0.5
    place = [bottom, left] + darkest / CELLS * [top - bottom, right - left]
    assert place == pytest.approx([0, 1], abs=0.1)


def test_three_columns_are_refused():
    with pytest.raises(ValueError, match="two columns, but X has 3"):
        price_picture(np.eye(3), np.ones(3), np.eye(3))


def test_the_slider_shows_the_proof_for_its_k_and_foresees_the_same_picture():
    X = kmlab.datasets.four_clusters()
    view = Prover(X, 4)
    foreseen = view.preview(view.k, 5)
    view.k.value = 5
    assert view.text == f"SSE {kmlab.kmeans(X, 5).sse:.5g}. {kmlab.prove(X, 5).verdict}"
    assert view.screen.value == foreseen
    assert Prover(X[:3], 3).k.max == 3
