"""python -m benchmarks.faults --kills 200 --seed 1"""

import shutil
import signal
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.faults.run import run
from tests.support.fleet import FleetUnderTest
from tests.support.model import ScriptedModel
from tests.support.telegram import LoopbackTelegram


@click.command()
@click.option("--kills", default=200, type=click.IntRange(1), show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--mount/--no-mount", default=True, help="Fill a tmpfs, if one can be mounted.")
@click.option("--keep", is_flag=True, help="Keep the chat and the log of a run that passed, too.")
def main(kills, seed, mount, keep):
    """Kill AgEnD again and again amid other faults, then check that nothing was lost or doubled."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the tmpfs is unmounted
    root = Path(tempfile.mkdtemp(prefix="agend-faults-"))

    def tell(storm):
        done, messages = storm.faults["AgEnD killed"], len(storm.person.said)
        click.echo(f"kill {done} of {kills}, {messages} messages", err=True)

    with ScriptedModel() as model, LoopbackTelegram() as telegram:
        fleet = FleetUnderTest(root, model, telegram)
        result = run(fleet, kills=kills, seed=seed, mount=mount, on_kill=tell)
        (root / "chat.txt").write_text(telegram.transcript())
    for name, figure in result.figures.items():
        click.echo(f"{name:34}{figure}")
    click.echo("\n".join(result.problems) or "Every check held.")
    if result.problems or result.figures["tracebacks"] or keep:
        click.echo(f"The chat and the log are in {root}.")
    else:
        shutil.rmtree(root)
    sys.exit(bool(result.problems))


main()
