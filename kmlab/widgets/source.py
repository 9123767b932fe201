"""Where a table comes from: an upload or a path, how to read it, and a message right beside them."""

import html
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import ipywidgets

from kmlab.tables import Table, read_table, sheet_names
from kmlab.widgets.live import SNUG, later

READING = {  # an option of `read_table`: its label, and an example
    "header": ("header row", "0 for none"),
    "rows": ("data rows", "2 500"),
    "missing": ("missing codes", "-999 99, or none"),
    "decimal": ("decimal mark", ". or ,"),
    "sep": ("separator", "; or tab"),
    "quote": ("quote", '" or none'),
    "encoding": ("encoding", "cp1252"),
}
# Messages name the options of the command line. These are the controls that stand for them here.
CONTROLS = {option: f"“{label}”" for option, (label, _) in READING.items()} | {
    "sheet": "“sheet”",
    "columns": "the tick boxes",
    "exclude": "the tick boxes",
    "scale": "“scale”",
    "trim": "“trim”",
    "out": "“folder”",
    "force": "tick “replace”",
}
INTERRUPTED = (
    "The connection to Jupyter was interrupted. If you were uploading a file, it was over Jupyter's limit of "
    "10 MB: type its path instead, or upload a smaller one."
)


def in_controls(text: str) -> str:
    return re.sub(r"(?<![\w'-])--([a-z]+)", lambda option: CONTROLS.get(option[1], option[0]), text)


def text_box(label: str, example: str, width: str = "17em") -> ipywidgets.Text:
    """A box whose value changes on Enter or on leaving it."""
    look = {"style": SNUG, "layout": {"width": width}}
    return ipywidgets.Text(description=label, placeholder=example, continuous_update=False, **look)


class Upload(ipywidgets.FileUpload):
    """A button that reports when the browser has reconnected.

    Jupyter drops the connection rather than pass on a large file, and the button then waits for ever. The
    kernel's only sign of this is that the browser, once back, asks for the whole state of every widget.
    """

    reconnected: Callable[[], object] | None = None

    def get_state(self, key: Any = None, drop_defaults: bool = False) -> dict[str, Any]:
        if key is None and self.reconnected:
            self.reconnected()
        return super().get_state(key, drop_defaults)


class TableSource(ipywidgets.VBox):
    """Hands each table that it reads to `adopt`."""

    def __init__(self, table: Table, adopt: Callable[[Table], None]) -> None:
        self._adopt, self._file = adopt, table.path
        self.path = text_box("or its path", "for a file over 10 MB", "24em")
        self.sheet = ipywidgets.Dropdown(description="sheet", style=SNUG, layout={"width": "14em"})
        self.notice = ipywidgets.HTML().add_class("kmlab-notice")
        self.options = {option: text_box(*texts) for option, texts in READING.items()}
        self.reading = ipywidgets.Accordion([_row(*self.options.values())], selected_index=None)
        self.reading.set_title(0, "How to read the file")
        self._top, self._resetting = _row(), False
        self._renew_upload()
        self._offer_sheets(table.grid.sheet)
        self.path.observe(self._typed, "value")
        for control in (self.sheet, *self.options.values()):
            control.observe(lambda _: self._read(), "value")
        super().__init__([self._top, self.notice, self.reading], layout={"width": "100%"})

    def tell(self, text: str, alert: bool = True) -> None:
        role, look = ("alert", "color: var(--jp-error-color1, red)") if alert else ("status", "")
        # Widgets typeset what stands between dollar signs, except inside <code>.
        self.notice.value = (
            text and f'<code role="{role}" style="all: unset; {look}">{html.escape(text)}</code>'
        )

    @contextmanager
    def telling_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, OSError) as error:
            cause = str(error.strerror if isinstance(error, OSError) and error.strerror else error)
            self.tell(in_controls(cause if cause.startswith(name) else f"{name}: {cause}"))
            if any(f"--{option}" in cause for option in READING):
                self.reading.selected_index = 0

    def _renew_upload(self) -> None:
        """A fresh button: a used one holds on to its file, and a stuck one sends nothing."""
        if old := getattr(self, "upload", None):
            old.reconnected = None
        self.upload = Upload(description="Upload a table", layout={"width": "auto"})
        self.upload.observe(self._uploaded, "value")
        self.upload.reconnected = lambda: later(0.5, self._interrupted)
        self._top.children = [self.upload, self.path, self.sheet]

    def _interrupted(self) -> None:
        self._renew_upload()
        self.tell(INTERRUPTED)

    def _uploaded(self, change: Any) -> None:
        # ipywidgets 7 gives a dictionary by name, and 8 a tuple.
        files = change.new.items() if isinstance(change.new, dict) else [(f["name"], f) for f in change.new]
        for name, file in files:
            content: Any = io.BytesIO(file["content"])
            content.name, self.path.value = name, ""
            self._renew_upload()
            self._open(content)

    def _typed(self, change: Any) -> None:
        if path := change.new.strip(' "'):  # Windows copies a path in quotes
            self._open(Path(path).expanduser())

    def _open(self, file: Any) -> None:
        self._file, self._resetting = file, True
        for box in self.options.values():
            box.value = ""
        self._offer_sheets(None)
        self._read()

    def _offer_sheets(self, chosen: str | None) -> None:
        self._resetting, sheets = True, []
        with suppress(OSError):  # reading the file will name the cause
            sheets = sheet_names(self._rewound())
        self.sheet.options = sheets
        self.sheet.value = chosen if chosen in sheets else None
        self.sheet.layout.display = None if len(sheets) > 1 else "none"
        self._resetting = False

    def _read(self) -> None:
        if self._resetting or self._file is None:
            return
        self.tell("")
        with self.telling_errors(self._file.name):
            table = read_table(self._rewound(), sheet=self.sheet.value, **self._given())
            self._offer_sheets(table.grid.sheet)
            self._adopt(table)

    def _rewound(self) -> Any:
        if isinstance(self._file, io.BytesIO):
            self._file.seek(0)
        return self._file

    def _given(self) -> dict[str, Any]:
        given: dict[str, Any] = {
            option: box.value.strip() for option, box in self.options.items() if box.value
        }
        if "missing" in given:
            given["missing"] = given["missing"].replace(", ", " ").split()
        for option, count in (("header", 1), ("rows", 2)):
            if option in given:
                numbers = tuple(map(int, re.findall(r"\d+", given[option])))
                if len(numbers) != count:
                    raise ValueError(
                        f"--{option} needs {'a row number' if count == 1 else 'a first and a last'}"
                    )
                given[option] = numbers[0] if count == 1 else numbers
        return given


def _row(*controls: ipywidgets.Widget) -> ipywidgets.HBox:
    return ipywidgets.HBox(controls, layout={"flex_flow": "row wrap"})
