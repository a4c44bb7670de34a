"""The command's entry point: its subcommands, and its exit codes."""

import gc
import os
import sys
from importlib import import_module

import click

from clinker import __version__
from clinker.diagnostics import CancelledError, ClinkerError, printable

# Each is `command` in the module of its name, which is imported only when it is wanted.
COMMANDS = ("run", "check", "init", "state", "inspect", "validate", "explain", "schema")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__package__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise CancelledError("E130", "interrupted; no output was changed") from None
        except BrokenPipeError:
            # The pipe was closed, as by `| head`. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="clinker", message="%(prog)s %(version)s")
def commands() -> None:
    """A document-aware ETL engine for X12, EDIFACT, HL7, SWIFT, XML, JSON and flat files."""


def main() -> None:
    gc.set_threshold(200_000)  # Garbage collection during the imports would take a fifth of a short run.
    try:
        code = commands.main(prog_name="clinker", standalone_mode=False)
    except click.ClickException as error:  # click would exit 2, which here means dead letters.
        if not error.message.startswith("Usage:"):  # Anything but the help text may quote a file name.
            error.message = printable(error.message)  # type: ignore[misc]
        error.show()
        code = 1
    except click.Abort:
        code = CancelledError.exit_code
    except ClinkerError as error:
        click.echo(str(error), err=True)
        code = error.exit_code
    sys.exit(code or 0)
