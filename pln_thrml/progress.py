"""Progress bars, for long runs on a terminal."""

import sys
from collections.abc import Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


def progress(
    items: Iterable[_Item], total: int | None = None, doing: str = "sampling"
) -> Iterable[_Item]:
    """`items`, with a bar that appears after a second and then clears itself."""
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    bar: Iterable[_Item] = tqdm(items, desc=doing, total=total, delay=1, leave=False)
    return bar
