"""Links between the pages of a site, which can be led elsewhere without rendering a page again."""

import re
from html import escape, unescape

NEXT = "next"  # the target that stands for the next lesson


def link(target: str, html: str) -> str:
    """It reads as plain text until `with_links` gives it an address."""
    return f'<a data-to="{escape(target)}">{html}</a>'


def with_links(page: str, addresses: dict[str, str]) -> str:
    def opening(match: re.Match[str]) -> str:
        target, mark, section = unescape(match[1]).partition("#")
        href = f' href="{escape(addresses[target] + mark + section)}"' if target in addresses else ""
        return f'<a data-to="{match[1]}"{href}>'

    return re.sub(r'<a data-to="([^"]*)"[^>]*>', opening, page)
