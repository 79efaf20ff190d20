"""The `raysim` command: its subcommands, and how a failure is shown."""

import atexit
import gc
import logging
import sys

import click

from estimators.errors import InputError
from raysim.cli.describe import network
from raysim.cli.infer import infer
from raysim.cli.locate import locate
from raysim.cli.merge import merge
from raysim.cli.place import place
from raysim.cli.plot import plot
from raysim.cli.replay import replay
from raysim.cli.report import report
from raysim.cli.run import run
from raysim.cli.simulate import simulate
from raysim.cli.status import status
from raysim.cli.summary import compare, summary


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="raysim-rumours")
def commands() -> None:
    """Study how rumours spread on networks, where they began, and what hidden network carried them."""


commands.add_command(run)
commands.add_command(status)
commands.add_command(merge)
commands.add_command(summary)
commands.add_command(compare)
commands.add_command(plot)
commands.add_command(report)
commands.add_command(replay)
commands.add_command(network)
commands.add_command(simulate)
commands.add_command(locate)
commands.add_command(place)
commands.add_command(infer)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Notices go to standard error, and a user's mistake gets one line there."""
    logging.basicConfig(format="%(message)s")
    for package in ("raysim", "estimators"):
        logging.getLogger(package).setLevel(logging.INFO)
    # The libraries make many lasting objects. Scanning them, as they load and on exit, can cost a second.
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        commands.main(arguments, prog_name="raysim", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), 2)
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        _fail(str(error), 1)
    except click.Abort:
        _fail("interrupted", 130)
    finally:
        gc.set_threshold(*thresholds)


def _fail(message: str, status: int) -> None:
    click.echo(f"raysim: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)
