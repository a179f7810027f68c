"""Runs suites of benchmarks, and prints each as a Markdown table."""

import argparse
import re
import warnings
from importlib import import_module
from pathlib import Path

SUITES = [
    "rules",
    "sampler",
    "hard",
    "knowledge",
    "joint",
    "scale",
    "accuracy",
    "learning",
    "chip",
    "interfaces",
]
PAGE = Path(__file__).parent.parent / "docs" / "figures.md"
HEADER = ["| Work | Ours | Compared with | Result | Target |", "|---|---|---|---|---|"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
parser.add_argument("--write", action="store_true", help="also put the tables in docs/figures.md")
parser.add_argument("--networks", type=Path, help="a folder of BIF and UAI networks to check")
options = parser.parse_args()
warnings.simplefilter("ignore", FutureWarning)  # the peers' own

for suite in options.suites or SUITES:
    print(f"\n{suite}\n", *HEADER, sep="\n")
    lines = list(HEADER)
    for figure in import_module(f"benchmarks.{suite}").figures(options):
        lines.append(str(figure))
        print(figure, flush=True)
    if options.write:
        table = re.search(rf"<!-- {suite} -->\n((?:\|.*\n)*)", page := PAGE.read_text())
        PAGE.write_text(page[: table.start(1)] + "\n".join(lines) + "\n" + page[table.end(1) :])
