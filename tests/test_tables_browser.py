"""Notebook 07 in a real JupyterLab: upload a table, tick its columns, slide k and save."""

import numpy as np
import pandas as pd
from browser import handle
from playwright.sync_api import expect
from test_browser import first_view, lab, press  # noqa: F401

import kmlab
from kmlab.tables import explain


def test_07_clusters_an_upload(lab, tmp_path):  # noqa: F811
    rng = np.random.default_rng(0)
    names = ["a$ b$", "<i>x</i>", "年龄"]
    frame = pd.DataFrame(rng.normal(size=(90, 3)) + 12 * np.tile(np.eye(3), (30, 1)), columns=names)
    frame.to_csv(path := tmp_path / "mine.csv", index=False)
    with lab.open("07_your_data.ipynb") as page:
        view, caption = first_view(page)
        with page.expect_file_chooser() as chooser:
            press(view, "Upload a table")
        chooser.value.set_files(path)
        expect(caption).to_contain_text(explain.overview(kmlab.cluster(path)))
        expect(view.locator(".widget-checkbox")).to_have_text(names)
        expect(view.locator("table").first).to_contain_text("a$ b$")

        view.get_by_role("checkbox").last.uncheck()
        handle(view, "k").press("ArrowRight")
        expect(caption).to_contain_text(explain.overview(kmlab.cluster(path, 4, columns=names[:2])))
        expect(view.locator("mjx-container")).to_have_count(0)

        press(view, "Choose k for me")
        expect(caption).to_contain_text("The 3 clusters")
        press(view, "Save the report")
        expect(caption).to_contain_text("mine_clustered.csv")
