"""The `pln-thrml` command. Each subcommand imports what it needs, so that `--help` is quick."""

import signal
from pathlib import Path
from typing import Any

import click

from pln_thrml.errors import PLNError

FILE = click.Path(path_type=Path, dir_okay=False)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PLNError as error:
            raise click.ClickException(str(error)) from None
        except ModuleNotFoundError as error:
            if error.name != "hyperon":
                raise
            raise click.ClickException("MeTTa needs hyperon, and so Python 3.11 or 3.12") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pln_thrml_ext")
def main() -> None:
    """Probabilistic Logic Networks for MeTTa, sampled with thrml."""


@main.command()
@click.argument("file", type=FILE)
def run(file: Path) -> None:
    """Run a MeTTa program of any size. Stops, with status 1, at an error or a failed test."""
    from pln_thrml_ext.runner import Runner

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # hyperon may loop where Python cannot raise
    for results in Runner(file.parent).run_file(file):
        click.echo(results)


@main.command()
@click.argument("files", type=FILE, nargs=-1)
def repl(files: tuple[Path, ...]) -> None:
    """Run FILES, then read statements and calls from the terminal."""
    from pln_thrml_ext import repl

    repl.repl(files)
