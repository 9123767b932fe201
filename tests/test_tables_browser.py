"""Notebook 07 in a real JupyterLab: upload good and bad tables, tick columns, slide k, name and save."""

import numpy as np
import pandas as pd
import pytest
from browser import handle
from playwright.sync_api import expect
from samples import blobs
from test_browser import first_view, lab, press  # noqa: F401

import kmlab


@pytest.fixture(scope="module")
def page(lab):  # noqa: F811
    with lab.open("07_your_data.ipynb") as page:
        yield page


def upload(page, path):
    view, caption = first_view(page)
    with page.expect_file_chooser() as chooser:
        press(view, "Upload a table")
    chooser.value.set_files(path)
    return view, caption, view.locator(".kmlab-notice")


def fill(view, label, text):
    box = view.get_by_label(label, exact=True)
    box.fill(text)
    box.press("Enter")


def test_every_figure_has_alt_text(page):
    alts = page.locator(".jp-OutputArea img:not(.widget-image)").evaluate_all(
        "all => all.map(one => one.alt)"
    )
    assert len(alts) >= 4 and all(len(alt) > 20 for alt in alts)


def test_an_upload_is_clustered_named_and_saved(page, tmp_path):
    names = ["a$ b$", "<i>x</i>", "年龄"]
    blobs().set_axis(names, axis=1).to_csv(path := tmp_path / "mine.csv", index=False)
    view, caption, notice = upload(page, path)
    expect(caption).to_contain_text(repr(kmlab.cluster(path)))
    expect(view.locator(".widget-checkbox")).to_have_text([*names, "replace"])
    expect(view.locator("table").first).to_contain_text("a$ b$")

    view.get_by_role("checkbox").nth(2).uncheck()
    handle(view, "k").press("ArrowRight")
    expect(caption).to_contain_text(repr(kmlab.cluster(path, 4, columns=names[:2])))
    expect(view.locator("mjx-container")).to_have_count(0)

    press(view, "Choose k for me")
    expect(caption).to_contain_text("The 3 segments")
    fill(view, "names", "Tom, Dick, Harry")
    expect(view.locator("table").first).to_contain_text("Harry")
    fill(view, "folder", str(tmp_path / "out"))
    press(view, "Save the report")
    expect(notice).to_contain_text("mine_clustered.csv")
    assert kmlab.load(tmp_path / "out").names == ["Tom", "Dick", "Harry"]


def test_the_button_survives_a_file_that_is_too_large(page, tmp_path):
    (large := tmp_path / "large.csv").write_bytes(b"1.25,2.5\n3.5,4.75\n" * 700_000)
    _, caption, notice = upload(page, large)
    expect(notice).to_contain_text("10 MB")
    blobs().to_csv(good := tmp_path / "good.csv", index=False)
    upload(page, good)
    expect(caption).to_contain_text("good.csv: 90 of 90 rows")
    expect(notice).not_to_contain_text("10 MB")


def test_a_bad_file_is_named_beside_the_button_and_can_be_mended(page, tmp_path):
    (path := tmp_path / "unsure.csv").write_bytes(
        b"a;b\n1,250;1,100\n1,300;1,200\n9,500;7,100\n9,750;7,300\n"
    )
    view, caption, notice = upload(page, path)
    expect(notice).to_contain_text("unsure.csv: ")
    expect(notice).to_be_in_viewport()
    assert "--" not in notice.inner_text() and "“decimal mark”" in notice.inner_text()
    assert notice.bounding_box()["y"] - view.get_by_text("Upload a table (").bounding_box()["y"] < 60
    fill(view, "decimal mark", ",")
    expect(caption).to_contain_text("unsure.csv: 4 of 4 rows")


def test_a_sheet_can_be_chosen(page, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        blobs(90).to_excel(book, sheet_name="May", index=False)
        blobs(60).to_excel(book, sheet_name="June", index=False)
    view, caption, _ = upload(page, path)
    expect(caption).to_contain_text("book.xlsx: 90 of 90 rows")
    view.get_by_label("sheet").select_option("June")
    expect(caption).to_contain_text("book.xlsx: 60 of 60 rows")


def test_columns_that_were_all_left_out_can_be_ticked(page, tmp_path):
    pd.DataFrame({"id": np.arange(1, 61), "customer id": np.arange(501, 561)}).to_csv(
        path := tmp_path / "ids.csv", index=False
    )
    view, caption, notice = upload(page, path)
    expect(notice).to_contain_text("ids.csv: ")
    expect(view.locator(".widget-checkbox")).to_have_text(["id", "customer id", "replace"])
    view.get_by_role("checkbox").first.check()
    expect(caption).to_contain_text("ids.csv: 60 of 60 rows, clustered on id.")
