import io
import json
import os
import subprocess
import sys
import warnings
from functools import partial
from itertools import pairwise

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.font_manager import fontManager
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import kmlab
import kmlab.lloyd
from kmlab import plots, seeding
from kmlab.plots.colors import color
from kmlab.plots.film import frames
from kmlab.plots.points import MOST_POINTS, Stage, projection
from kmlab.plots.style import CJK_FONTS, marker
from kmlab.tutorials import bounding_box, custom

X = kmlab.datasets.four_clusters()
seeds = st.integers(0, 10_000)


def pixels(picture):
    return np.asarray(picture.image())


def sse(labels, centers):
    return np.square(X - centers[labels])[labels >= 0].sum()


def test_a_hundred_clusters_all_look_different():
    assert len({(color(j), marker(j)) for j in range(-1, 100)}) == 101


def test_dollar_signs_stay_text():
    picture = plots.scatter(X, title=r"a$ \nosuchsymbol b$")
    assert not np.array_equal(pixels(picture), pixels(plots.scatter(X)))


@pytest.mark.skipif(not set(CJK_FONTS) & set(fontManager.get_font_names()), reason="no CJK font is installed")
def test_chinese_has_glyphs():
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each missing glyph
        assert not np.array_equal(
            pixels(plots.scatter(X, title="地区")), pixels(plots.scatter(X, title="人口"))
        )


@pytest.mark.skipif(not set(CJK_FONTS) & set(fontManager.get_font_names()), reason="no CJK font is installed")
def test_chinese_has_glyphs_though_matplotlib_listed_the_fonts_before_they_came(tmp_path):
    environment = os.environ | {"MPLCONFIGDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", "import matplotlib.font_manager"], env=environment, check=True)
    (cache,) = tmp_path.glob("fontlist*.json")
    fonts = json.loads(cache.read_text(encoding="utf-8"))
    fonts["ttflist"] = [font for font in fonts["ttflist"] if "DejaVu" in font["name"]]
    cache.write_text(json.dumps(fonts), encoding="utf-8")
    script = "import kmlab; kmlab.plots.scatter([1, 2], title='\\u5730').image()"
    subprocess.run([sys.executable, "-W", "error:Glyph", "-c", script], env=environment, check=True)


def test_a_figure_carries_its_alt_text_or_else_its_titles():
    picture = plots.Picture(2, 2)
    picture.add_subplot(title="Sales", xlabel="year")
    assert picture._repr_mimebundle_()[1]["image/png"]["alt"] == "Figure: Sales; year"
    picture.alt = 'A "rise"'
    data, metadata = picture._repr_mimebundle_()
    assert data["text/plain"] == metadata["image/png"]["alt"] == 'A "rise"'
    assert 'alt="A &quot;rise&quot;"' in picture.bundle(*picture.still())[0]["text/html"]


def test_the_users_matplotlib_is_left_alone():
    script = """
import matplotlib
matplotlib.rcParams["backend"] = "svg"
before = dict.copy(matplotlib.rcParams)
import kmlab
kmlab.widgets.player(kmlab.datasets.uniform_3d(), 3).output()
import matplotlib.pyplot as plt
assert dict.copy(matplotlib.rcParams) == before and not plt.get_fignums()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_dark_user_style_does_not_hide_the_dark_text():
    with matplotlib.rc_context({"figure.facecolor": "black", "axes.facecolor": "black"}):
        assert np.median(pixels(plots.scatter(X))) == 255


@given(seeds, st.integers(1, 7), st.sampled_from(["tutorial", "search", "trimmed"]))
def test_every_frame_states_the_sse_of_what_it_shows(seed, k, kind):
    fit = {
        "tutorial": lambda: bounding_box(X, k, seed=seed),
        "search": lambda: kmlab.kmeans(X, k, "box", seed=seed, trace=True),
        "trimmed": lambda: kmlab.trimmed_kmeans(X, k, seed=seed, trace=True),
    }[kind]()
    film = frames(fit)
    assert len(film) == 2 * len(fit.steps) + 1
    for frame in film:
        if frame.name.startswith("Pass") or frame.score:
            assert frame.sse == pytest.approx(sse(frame.labels, frame.path[-1]))
    np.testing.assert_array_equal(film[-1].labels, fit.labels)


@given(seeds, st.integers(2, 9), st.sampled_from(["box", "random"]))
def test_every_frame_of_a_search_names_what_moved(seed, k, init):
    film = frames(kmlab.kmeans(X, k, init, seed=seed, trace=True))
    for before, frame in pairwise(film):
        moved = np.flatnonzero(np.abs(frame.path[-1] - before.path[-1]).max(axis=1) > 1e-4)
        if frame.event.endswith("jumps"):
            assert [frame.event] == [f"centre {j} jumps" for j in moved]
        if frame.name.endswith("assign"):
            assert not len(moved)
            np.testing.assert_array_equal(frame.labels, cdist(X, frame.path[-1]).argmin(axis=1))
        if frame.event.endswith("its mean"):
            np.testing.assert_allclose(frame.path[-1], [X[frame.labels == j].mean(axis=0) for j in range(k)])
    assert (np.diff([frame.sse for frame in film if frame.score]) < 1e-9).all()


def medians(X, labels, k):
    return np.array([np.median(X[labels == j], axis=0) for j in range(k)])


def city_blocks(X, centers):
    return cdist(X, centers, "cityblock").argmin(axis=1)


def farthest(X, centers):
    return cdist(X, centers).argmax(axis=1)


def overshoot(X, labels, k):
    return 1e4 * kmlab.lloyd.update(X, labels, k)


@pytest.mark.parametrize(
    ("assign", "update", "means", "regions"),
    [
        (None, None, True, True),
        (None, medians, False, True),
        (city_blocks, medians, False, False),
        (farthest, None, True, False),
        (None, overshoot, False, True),
    ],
)
def test_odd_steps_are_drawn_and_told_as_they_are(assign, update, means, regions):
    recipe = partial(custom, assign=assign, update=update)
    fit = recipe(X, 7, init="random", seed=1)
    picture = plots.run_picture(X, fit)
    assert any("mean" in frame.event for frame in picture.film) == means
    assert bool(picture.plane.collections) == regions
    for frame in picture.film[1:50]:
        assert frame.sse == pytest.approx(sse(frame.labels, frame.path[-1]))
    for still in picture, plots.passes(X, fit), plots.side_by_side(X, {"": fit}, trails=True):
        still.image()
    view = kmlab.widgets.player(X, 7, 1, "random", recipe)
    view.position.value = view.position.max
    assert ("has not converged" in view.text) == (not fit.converged) == (assign is farthest)


def test_a_weighted_run_states_no_unweighted_sse():
    weights = np.arange(1.0, 91)
    film = frames(kmlab.kmeans(X, 4, "box", weights=weights, trace=True))
    scored = [frame for frame in film if frame.score]
    assert scored
    for frame in scored:
        assert frame.sse == pytest.approx(weights @ np.square(X - frame.path[-1][frame.labels]).sum(axis=1))


@given(seeds, st.integers(1, 9), st.sampled_from([1e-9, 1, 1e9]), st.sampled_from([1, 1000]), st.booleans())
def test_regions_hold_the_points_nearest_to_their_centre(seed, k, unit, stretch, twin):
    points = (X + 1000) * unit * (stretch, 1)
    centers = seeding.start(points, k, "box", seed)
    if twin:
        centers = np.vstack([centers, centers[:1]])
    stage = Stage(points)
    regions = stage.regions(centers).get_paths()
    nearest = np.square(points[:, None] - centers).sum(axis=2).argmin(axis=1)
    inside = np.array([region.contains_points(points) for region in regions[:k]])
    np.testing.assert_array_equal(inside, nearest == np.arange(k)[:, None])


@settings(max_examples=5)
@given(st.lists(st.integers(0, 10), min_size=1, max_size=3))
def test_a_reused_picture_equals_a_fresh_one(visited):
    fit = bounding_box(X, 4, seed=2)
    reused, fresh = plots.run_picture(X, fit), plots.run_picture(X, fit)
    reused.load(bounding_box(X, 6))
    reused.show_frame(1)
    reused.image()
    reused.load(fit, "Converged")
    for index in visited:
        reused.show_frame(index)
        reused._repr_mimebundle_()
        reused.image()
    fresh.show_frame(visited[-1])
    np.testing.assert_array_equal(pixels(reused), pixels(fresh))


def test_points_and_centres_are_drawn_where_they_are():
    fit = kmlab.kmeans(X, 4)
    lines = plots.scatter(X, fit).axes[0].lines
    for j in range(4):
        points, centre = (line.get_xydata() for line in lines if line.get_color() == color(j))
        np.testing.assert_array_equal(points, X[fit.labels == j])
        np.testing.assert_array_equal(centre, fit.centers[[j]])


def test_wide_data_is_shown_by_its_principal_components():
    wide = np.random.default_rng(0).normal(size=(200, 6)) * [1, 5, 2, 9, 1, 1] + 100
    np.testing.assert_allclose(abs(projection(wide)(wide)), abs(PCA(2).fit_transform(wide)), atol=1e-8)


def test_large_data_is_sampled_says_so_and_keeps_strays_in_view():
    many = np.random.default_rng(0).normal(size=(100_000, 2))
    many[:3] = 20
    ax = plots.scatter(many).axes[0]
    assert len(ax.lines[0].get_xydata()) == MOST_POINTS
    assert "of 100,000" in ax.get_xlabel()
    assert ax.get_xlim()[1] > 20


@pytest.mark.parametrize("columns", [1, 2, 3, 5])
def test_any_number_of_columns_saves_as_png_and_svg(columns):
    points = np.random.default_rng(0).normal(size=(40, columns))
    picture, svg = plots.run_picture(points, bounding_box(points, 3, "first")), io.StringIO()
    picture.savefig(svg, format="svg")
    assert color(2) in svg.getvalue()
    assert (pixels(picture) == (0, 0x72, 0xB2)).all(axis=2).any()


def test_a_share_is_never_rounded_to_none_or_all():
    shares = 0, 0.00038, 0.00002, 0.123, 0.99996, 1
    assert list(map(plots.percent, shares)) == ["0.0%", "0.04%", "0.002%", "12.3%", "99.996%", "100.0%"]


def test_the_gallery_marks_the_wrong_runs():
    trials = kmlab.trials.repeat(X, 4, runs=50)
    marked = [
        text.get_text() for text in plots.gallery(X, trials).axes[0].texts if "wrong" in text.get_text()
    ]
    assert marked == [f"{run} wrong" for run in np.flatnonzero(trials.sse > 1.05 * 169.338)]


def test_a_gif_has_every_half_step(tmp_path):
    fit = bounding_box(X, 4, seed=2)
    plots.save_gif(X, fit, tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 2 * fit.n_iter + 1
        gif.seek(gif.n_frames - 1)
        assert np.abs(np.asarray(gif.convert("RGB"), int) - pixels(plots.run_picture(X, fit))).mean() < 1


@pytest.mark.parametrize(
    ("points", "trace", "cause"),
    [(X, False, "trace=True"), (X[:50], True, "not made from X"), (X * np.nan, True, "missing value")],
)
def test_a_refused_gif_leaves_the_old_file(tmp_path, points, trace, cause):
    path = tmp_path / "run.gif"
    path.write_text("old")
    with pytest.raises(ValueError, match=cause):
        plots.save_gif(points, kmlab.kmeans(X, 4, trace=trace), path)
    assert path.read_text() == "old"
