"""A notebook as one HTML page that needs no network and runs no script."""

from typing import Any

import nbformat
from latex2mathml.converter import convert
from markupsafe import Markup, escape
from nbconvert.filters import ansi2html
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ..recording import MIME
from .templates import render


def to_html(notebook: nbformat.NotebookNode, title: str, *, hide_code: bool = False) -> str:
    """`hide_code` leaves out the code and `kmlab.record`'s output. The tag "remove-cell" drops a cell."""
    formatter = HtmlFormatter(nobackground=True)
    return render(
        "notebook.html",
        title=title,
        cells=[cell for cell in notebook.cells if "remove-cell" not in cell.metadata.get("tags", [])],
        hide_code=hide_code,
        record_mime=MIME,
        code_style=Markup(formatter.get_style_defs(".highlight")),
        code=lambda source: Markup(highlight(source, PythonLexer(), formatter)),
        terminal=lambda text: Markup(ansi2html(text)),
        markdown=_markdown,
    )


def _markdown(source: str, attachments: dict[str, Any] | None = None) -> Markup:
    renderer = _Renderer(escape=False, exclude_anchor_links=True, attachments=attachments)
    return Markup(MarkdownWithMath(renderer=renderer).render(source))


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
        """The lab's other files are not beside the page, so a link to one stays text."""
        return super().link(text, url, title) if url.startswith(("#", "http:", "https:")) else text
