"""Single-threaded kernels, run side by side."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pln_thrml.progress import progress

_Share = TypeVar("_Share")
_Result = TypeVar("_Result")

_MOST_THREADS = 16  # each holds a whole state in memory


def in_threads(work: Callable[[_Share], _Result], shares: Sequence[_Share]) -> Iterator[_Result]:
    """`map`, in order. The caller fixes the shares, so no result depends on the core count."""
    if len(shares) <= 1:
        yield from map(work, shares)
        return
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        yield from progress(pool.map(work, shares), len(shares))
