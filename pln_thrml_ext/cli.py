"""The `pln-thrml` command. Only the subcommands that run MeTTa import hyperon."""

import atexit
import gc
import json
import signal
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import pln_thrml
from pln_thrml.errors import PLNError
from pln_thrml.knowledge.reader import read_term
from pln_thrml.knowledge.store import paused_collector
from pln_thrml.knowledge.terms import is_ground
from pln_thrml.sampling import BACKENDS
from pln_thrml.settings import DEFAULTS, QUERY_TOLERANCE
from pln_thrml_ext import as_json, display
from pln_thrml_ext.operations.chips import read_chip

FILE = click.Path(path_type=Path, dir_okay=False)
JSON = click.option("--json", "in_json", is_flag=True, help="Print JSON.")
KB = click.option("--kb", metavar="NAME", help="One of the named knowledge bases in FILES.")
OUTPUT = click.option("--output", "-o", type=FILE, help="The .metta file to write; else print.")
_MISSING = {
    "hyperon": "MeTTa needs hyperon, and so Python 3.11 or 3.12",
    "pyagrum": "reading BIF files needs the convert extra: pip install pyagrum",
}


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: click.echo(
                    f"Warning: {message}", err=True
                )
                return super().invoke(ctx)
        except PLNError as error:
            raise click.ClickException(str(error)) from None
        except ModuleNotFoundError as error:
            if error.name not in _MISSING:
                raise
            raise click.ClickException(_MISSING[error.name]) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pln_thrml_ext")
@click.pass_context
def main(context: click.Context) -> None:
    """Probabilistic Logic Networks for MeTTa, sampled with thrml."""
    # Searching for garbage, on the way and at exit, would take a quarter of a short command's time.
    atexit.register(gc.freeze)
    if context.invoked_subcommand not in ("run", "repl"):
        context.with_resource(paused_collector())


@main.command()
@click.argument("file", type=FILE)
def run(file: Path) -> None:
    """Run a MeTTa program of any size. Stops, with status 1, at an error or a failed test."""
    from pln_thrml_ext.on_hyperon.runner import Runner

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # hyperon may loop where Python cannot raise
    for results in Runner(file.parent).run_file(file):
        click.echo(results)


@main.command()
@click.argument("files", type=FILE, nargs=-1)
def repl(files: tuple[Path, ...]) -> None:
    """Run FILES, then read statements and calls from the terminal."""
    from pln_thrml_ext import repl

    repl.repl(files)


def _chip(context: click.Context, option: click.Parameter, text: str) -> pln_thrml.Chip:
    return read_chip(read_term(text))


def _question(command: Callable[..., None]) -> click.Command:
    for decorate in reversed(
        [
            click.argument("files", type=FILE, nargs=-1, required=True),
            click.argument("term"),
            click.option("--given", "-g", multiple=True, help="Propositions, or (Not …) of them."),
            click.option("--seed", type=int, default=DEFAULTS.seed, show_default=True),
            click.option("--tolerance", type=float, default=QUERY_TOLERANCE, show_default=True),
            click.option(
                "--background",
                type=float,
                help=f"Until set, {DEFAULTS.background} with no confidence.",
            ),
            click.option(
                "--backend",
                type=click.Choice(BACKENDS),
                default=DEFAULTS.backend,
                show_default=True,
            ),
            click.option(
                "--chip", default="(Chip)", callback=_chip, help="Such as '(Chip (bits 10))'."
            ),
            KB,
            JSON,
        ]
    ):
        command = decorate(command)
    return main.command()(command)


def _load(files: tuple[Path, ...], name: str | None) -> pln_thrml.KnowledgeBase:
    base = pln_thrml.load(*files)
    return base if name is None else base.named(name)


def _chosen(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, ensure_ascii=False))


@_question
def query(
    files: tuple[Path, ...], term: str, kb: str | None, in_json: bool, **options: Any
) -> None:
    """Ask the joint model of FILES about TERM. With variables, ask about every match."""
    base, is_single = _load(files, kb), is_ground(read_term(term))
    if is_single:
        found = {pln_thrml.show(read_term(term)): base.query(term, **_chosen(options))}
    else:
        found = base.conclusions(term, **_chosen(options))
    if in_json:
        entries = [as_json.of_conclusion(*entry) for entry in found.items()]
        return _print_json(entries[0] if is_single else entries)
    lines = [f"({name} {conclusion})\n" for name, conclusion in found.items()]
    return click.echo("".join(lines), nl=False)


@_question
@click.option("--plot", type=FILE, help="Draw it to an .svg or .png file; on tsu, the placement.")
def explain(
    files: tuple[Path, ...], term: str, kb: str | None, in_json: bool, plot: Path, **options: Any
) -> None:
    """Answer TERM, and say what it rests on and what was set aside."""
    found = _load(files, kb).explain(term, **_chosen(options))
    if plot:
        found.plot(plot)
    _print_json(as_json.of_explanation(found)) if in_json else click.echo(found)


@main.command()
@click.argument("files", type=FILE, nargs=-1, required=True)
@KB
@JSON
def check(files: tuple[Path, ...], kb: str | None, in_json: bool) -> None:
    """Find inert atoms, contradictions, and links that may mislead. Status 1 if there are any."""
    base = _load(files, kb)
    findings = base.check()
    click.echo(f"{display.count_text(base.store.statement_count)}.", err=in_json)
    if in_json:
        _print_json([as_json.of_problem(*finding) for finding in findings])
    else:
        click.echo("\n".join(map(str, findings)) or "No problems found.")
    raise click.exceptions.Exit(1 if findings else 0)


def _write(base: pln_thrml.KnowledgeBase, source: Path, output: Path | None) -> None:
    if not output:
        click.echo("\n".join(map(pln_thrml.show, base)))
    elif output.exists() and output.samefile(source):
        raise click.ClickException(f"{output} is the input; name another file for the output")
    else:
        base.save(output)


@main.command()
@click.argument("table", type=FILE)
@OUTPUT
def learn(table: Path, output: Path | None) -> None:
    """Learn base rates and links from a CSV file."""
    _write(pln_thrml.learn(table), table, output)


@main.command()
@click.argument("network", type=FILE)
@OUTPUT
def convert(network: Path, output: Path | None) -> None:
    """Turn a Bayesian network in a BIF file into statements."""
    _write(pln_thrml.convert(network), network, output)
