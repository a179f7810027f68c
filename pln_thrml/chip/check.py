"""Verifies a layout against its chip. It shares no code with the lowering, on purpose."""

from collections import Counter
from collections.abc import Iterator

from pln_thrml.chip.layout import Layout


def violations(layout: Layout) -> Iterator[str]:
    """Each constraint of the chip that the layout breaks."""
    chip = layout.chip
    cells = [(row, column) for row, column in layout.cells.tolist()]
    for (row, column), uses in Counter(cells).items():
        if not (0 <= row < chip.rows and 0 <= column < chip.columns):
            yield f"the cell {row, column} is off the chip"
        if uses > 1:
            yield f"the cell {row, column} is used {uses} times"

    wired = {complex(*offset) * 1j**turns for offset in chip.offsets for turns in range(4)}
    pairs = Counter(tuple(sorted([cells[a], cells[b]])) for a, b in layout.edges.tolist())
    for (a, b), uses in pairs.items():
        if complex(*a) - complex(*b) not in wired:
            yield f"no wire joins {a} and {b}"
        if (sum(a) + sum(b)) % 2 == 0:
            yield f"{a} and {b} are coupled and have one colour"
        if uses > 1:
            yield f"{a} and {b} are coupled {uses} times"

    if len(layout.biases) != len(cells) or len(layout.couplings) != len(layout.edges):
        yield "there is not one weight for each cell and each edge"
    for weight in [*layout.biases.tolist(), *layout.couplings.tolist()]:
        level = weight / chip.max_weight * (2 ** (chip.bits - 1) - 1)
        if not abs(weight) <= chip.max_weight * (1 + 1e-9):
            yield f"the weight {weight:g} is outside ±{chip.max_weight:g}"
        elif abs(level - round(level)) > 1e-6:
            yield f"the weight {weight:g} needs more than {chip.bits} bits"
