"""Shares of one job, dealt in turn to JAX's processes and then to their devices.

Under `jax.distributed` every process makes the same calls, and each gets the whole result.
"""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental.multihost_utils import process_allgather
from numpy.typing import NDArray

from pln_thrml.errors import PLNError
from pln_thrml.progress import progress

_Share = TypeVar("_Share")

_MOST_THREADS = 16  # each holds a whole state in memory


def spread(
    work: Callable[[_Share], NDArray[Any]], shares: Sequence[_Share], job: Any
) -> Iterable[NDArray[Any]]:
    """`map`, to arrays of one shape. A share always goes to the same device.

    `job` is a pytree of the arrays that define the work, on which the processes must agree.
    """
    if len(shares) <= 1:
        return map(work, shares)
    if (processes := jax.process_count()) == 1:
        return _on_local_devices(work, shares)
    checksums = [zlib.crc32(np.asarray(leaf).tobytes()) for leaf in jax.tree.leaves(job)]
    if np.ptp(_gather(np.uint32(sum(checksums) % 2**32))):
        raise PLNError("the processes asked different questions; make the same calls in each")
    turns = range(jax.process_index(), len(shares) + -len(shares) % processes, processes)
    own = list(_on_local_devices(work, [shares[turn % len(shares)] for turn in turns]))
    return list(_gather(np.stack(own)).swapaxes(0, 1).reshape(-1, *own[0].shape)[: len(shares)])


def _on_local_devices(
    work: Callable[[_Share], NDArray[Any]], shares: Sequence[_Share]
) -> Iterator[NDArray[Any]]:
    devices = jax.local_devices()

    def run(turn: int) -> NDArray[Any]:
        # Naming the first device would compile again what already ran there by default.
        with jax.default_device(devices[turn % len(devices)] if turn % len(devices) else None):
            return work(shares[turn])

    # A CPU is one device, whose kernels each use one core.
    with ThreadPoolExecutor(max(min(os.cpu_count() or 1, _MOST_THREADS), len(devices))) as pool:
        yield from progress(pool.map(run, range(len(shares))), len(shares))


def _gather(part: Any) -> NDArray[Any]:
    try:
        return np.asarray(process_allgather(part))
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        raise PLNError("another process of this job was lost; start them all again") from error
