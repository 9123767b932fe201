"""A real JupyterLab on loopback, with Chromium to drive it. The browser tests and a benchmark share it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

PATIENCE = 120_000  # milliseconds; a loaded machine may also have kernels to compile


class NoBrowser(Exception):
    pass


@contextmanager
def jupyterlab(folder, theme="JupyterLab Light"):
    """Serve `folder`, apart from the user's own Jupyter settings, and yield a `Lab`."""
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(chromium).exists():
            raise NoBrowser("no Chromium: install it, or run `playwright install chromium`")
        expect.set_options(timeout=PATIENCE)
        with (
            _server(folder, theme) as (url, token),
            playwright.chromium.launch(executable_path=chromium) as browser,
        ):
            yield Lab(browser, url, token, folder)


class Lab:
    def __init__(self, browser, url, token, folder):
        self.browser, self.url, self.token, self.folder = browser, url, token, folder
        self.context = browser.new_context(viewport={"width": 1280, "height": 1000})
        self.context.set_default_timeout(PATIENCE)

    @contextmanager
    def open(self, notebook, run=True, fails=False):
        """Yield a page on which the notebook has been run, as a user would, from the menu."""
        with self.context.new_page() as page:
            page.goto(f"{self.url}lab/workspaces/{secrets.token_hex(4)}/tree/{notebook}?token={self.token}")
            expect(
                page.get_by_text("(ipykernel) | Idle")
            ).to_be_visible()  # any sooner, and no cell would run
            if run:
                page.get_by_role("menuitem", name="Run", exact=True).click()
                page.get_by_text("Run All Cells", exact=True).click()
                errors = page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')
                expect(page.locator(".jupyter-widgets").or_(errors).first).to_be_attached()
                expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
                assert fails or not errors.all_inner_texts(), errors.all_inner_texts()
            yield page
        for session in self.context.request.get(f"{self.url}api/sessions?token={self.token}").json():
            self.context.request.delete(f"{self.url}api/sessions/{session['id']}?token={self.token}")


def handle(within, label):
    """The handle of the slider with this label."""
    named = within.page.get_by_text(label, exact=True)
    return within.locator(".widget-slider", has=named).get_by_role("slider")


@contextmanager
def _server(folder, theme):
    home, token = folder / ".jupyter", secrets.token_hex()
    settings = {
        "apputils-extension/themes": {"theme": theme},
        "apputils-extension/notification": {"fetchNews": "false"},
        "notebook-extension/tracker": {"windowingMode": "none"},  # or cells out of view are not in the page
    }
    for plugin, values in settings.items():
        path = home / f"lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values), encoding="utf-8")
    folders = dict.fromkeys(
        ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"], str(home)
    )
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--log-level=ERROR"]
    command = [sys.executable, "-m", "jupyterlab", *options, "--LabApp.extension_manager=readonly"]
    with subprocess.Popen(command, cwd=folder, env=os.environ | folders | {"JUPYTER_TOKEN": token}) as server:
        try:
            deadline = time.monotonic() + PATIENCE / 1000
            while not any(home.glob("jpserver-*.html")):  # written after the .json, which is then whole
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("JupyterLab did not start")
                time.sleep(0.1)
            yield json.loads(next(home.glob("jpserver-*.json")).read_text(encoding="utf-8"))["url"], token
        finally:
            server.terminate()
