"""Tight loops in JAX: compiled whole, and once for each size class."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata
from numpy.typing import ArrayLike, DTypeLike, NDArray

_Result = TypeVar("_Result")
_Carry = TypeVar("_Carry")

_OPTIONS: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,
    # XLA also sets the hint aside if it has split any operation among threads.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    # It cannot put a call to its library of large sums inside a kernel.
    "xla_cpu_experimental_ynn_fusion_type": "",
}

MOST_TALLIED = 2**16 - 1
"""Kernels count in 16 bits, so this is the most rounds of one call."""


def one_kernel(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """Compile `function` to a single CPU kernel, as XLA does by itself only for tiny loops.

    Otherwise every operation in a loop is dispatched alone, which costs up to ten times the
    arithmetic of one spin. Other devices ignore the hint.
    """

    @jax.jit
    def kernel(*arguments: Any) -> tuple[_Result, Any]:
        # XLA aborts on a kernel argument that nothing reads, so read each one.
        firsts = [leaf.ravel()[0].astype(np.uint8) for leaf in jax.tree.leaves(arguments)]
        return function(*arguments), sum(firsts)

    hinted = jax.jit(partial(_call_whole, kernel), compiler_options=_OPTIONS)
    return lambda *arguments: hinted(*arguments)[0]


def loop(
    first: Any, end: Any, body: Callable[[jax.Array, _Carry], _Carry], start: _Carry
) -> _Carry:
    """`lax.fori_loop`, for use in `one_kernel`."""

    def step(carry: tuple[jax.Array, _Carry]) -> tuple[jax.Array, _Carry]:
        return carry[0] + 1, body(*carry)

    return loop_while(lambda carry: carry[0] < end, step, (jnp.asarray(first, np.int32), start))[1]


def loop_while(
    goes_on: Callable[[_Carry], Any], body: Callable[[_Carry], _Carry], start: _Carry
) -> _Carry:
    """`lax.while_loop`, for use in `one_kernel`.

    XLA sets the hint aside if two parts of a body could run at once, so the body is made one part.
    """
    return lax.while_loop(goes_on, partial(_call_whole, jax.jit(body)), start)


def _call_whole(jitted: Callable[..., Any], *arguments: Any) -> Any:
    return set_xla_metadata(jitted(*arguments), xla_cpu_small_call="true", inlineable="false")


def outside_any_trace() -> AbstractContextManager[None]:
    """A caller's `jax.jit` would otherwise trace our kernels, whose results we need at once."""
    context: AbstractContextManager[None] = jax.core.eval_context()
    return context


def look_up(table: jax.Array, index: jax.typing.ArrayLike) -> jax.Array:
    """`table[index]` without the handling of negative and stray indices."""
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def with_row(table: jax.Array, index: jax.Array, row: jax.Array) -> jax.Array:
    """`table` with one row replaced, which a loop does in place."""
    changed: jax.Array = lax.dynamic_update_index_in_dim(
        table, row, index, 0, allow_negative_indices=False
    )
    return changed


def size_class(needed: int, smallest: int = 256) -> int:
    """The least `smallest · 4**k` that holds `needed`."""
    while smallest < needed:
        smallest *= 4
    return smallest


def padded(rows: ArrayLike, length: int, dtype: DTypeLike = np.int32) -> NDArray[Any]:
    """`rows`, followed by zeros up to `length`."""
    given = np.asarray(rows)
    result = np.zeros((length, *given.shape[1:]), dtype)
    result[: len(given)] = given
    return result
