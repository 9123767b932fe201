"""Says that a long job is alive."""

import time
from collections.abc import Iterator
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 2.0
WORTH_WATCHING = 3e7  # work in a pass; a smaller fit is slow only while it compiles


def with_progress(items: Iterator[Item], title: str, unit: str) -> Iterator[Item]:
    """The items, counted on screen once they have taken a while. A quick job does not even import tqdm."""
    quiet_until = time.monotonic() + QUIET_SECONDS
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() > quiet_until:
            from tqdm import tqdm

            yield from tqdm(items, title, initial=done, unit=f" {unit}", leave=False)
