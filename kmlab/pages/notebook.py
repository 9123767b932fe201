"""A notebook as one HTML page that needs no network."""

import base64
import mimetypes
import posixpath
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from latex2mathml.converter import convert
from markupsafe import Markup, escape
from nbconvert.filters import ansi2html
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ..recording import FILM
from .links import NEXT, link
from .templates import render


def to_html(notebook: nbformat.NotebookNode, title: str, folder: Path | None = None) -> str:
    """`folder` is the notebook's, for the pictures in its text. The tag "remove-cell" drops a cell."""

    def markdown(source: str, attachments: dict[str, Any] | None = None) -> Markup:
        renderer = _Renderer(escape=False, attachments=attachments, path=str(folder or ""))
        return Markup(MarkdownWithMath(renderer=renderer).render(source))

    formatter = HtmlFormatter(nobackground=True)
    return render(
        "notebook.html",
        title=title,
        cells=[cell for cell in notebook.cells if "remove-cell" not in cell.metadata.get("tags", [])],
        film=FILM,
        scripts=any(
            FILM in out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])
        ),
        next_lesson=Markup(link(NEXT, "Next lesson")),
        code_style=Markup(formatter.get_style_defs(".highlight")),
        code=lambda source: Markup(highlight(source, PythonLexer(), formatter)),
        terminal=lambda text: Markup(ansi2html(text)),
        markdown=markdown,
    )


def hide_paths(value: Any, copy: str, lab: str) -> Any:
    """A run's outputs with `lab` in place of its `copy`, and messages that name no folder of this machine."""
    places = {str(Path.home()): "~", sys.base_prefix: "python", sys.prefix: "python", lab: "."}
    places[str(Path(__file__).parents[1])] = "kmlab"
    longest_first = sorted((re.escape(place) for place in places if Path(place).name), key=len, reverse=True)
    pattern = re.compile(rf"(?:(?<![\w/])|(?<=\dm))({'|'.join(longest_first)})\b")  # 32m ends a colour

    def rewritten(value: Any, message: bool) -> Any:
        if isinstance(value, str):
            value = value.replace(copy, lab)
            return pattern.sub(lambda match: places[match[0]], value) if message else value
        if isinstance(value, dict):
            messages = ("text", "evalue", "traceback") if "output_type" in value else ("text/plain",)
            return {key: rewritten(item, key in messages) for key, item in value.items()}
        return [rewritten(item, message) for item in value] if isinstance(value, list) else value

    return nbformat.from_dict(rewritten(value, True))


class _Renderer(IPythonRenderer):
    """Formulas become MathML, which browsers draw without MathJax."""

    def inline_math(self, body: str, display: str = "inline") -> str:
        try:
            return convert(body.replace("<", r"\lt ").replace(">", r"\gt "), display=display)
        except Exception:  # the converter's errors share no base class
            return f"<code>{escape(body)}</code>"

    def block_math(self, body: str) -> str:
        return self.inline_math(body, "block")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        """The lab's other files are not beside the page, so a link to one needs the site's help."""
        if url.startswith(("#", "http:", "https:", "mailto:")):
            return super().link(text, url, title)
        return link(posixpath.normpath(unquote(url)), text)

    def image(self, text: str, url: str, title: str | None = None) -> str:
        with suppress(OSError, ValueError):  # it is no file
            if (kind := mimetypes.guess_type(url)[0] or "").startswith("image/"):
                content = Path(self.path, unquote(url)).read_bytes()
                url = f"data:{kind};base64,{base64.b64encode(content).decode()}"
        return super().image(text, url, title)

    def heading(self, text: str, level: int, **_: Any) -> str:
        """With the id that Jupyter gives it."""
        name = escape(Markup(text).striptags().replace(" ", "-"))
        return f'<h{level} id="{name}">{text}</h{level}>\n'
