"""`towerpath calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from app.cli.files import (
    TRAILS_FILE,
    other_samples,
    out_file,
    read_files,
    read_others,
    refuse_overwriting_inputs,
    write_protocol,
)

if TYPE_CHECKING:
    from app.models.planning import Planning


@click.command()
@click.argument("trails", type=TRAILS_FILE, nargs=-1, required=True)
@click.option("--protocol", metavar="NAME_OR_FILE", help="To start from. [default: standard]")
@other_samples
@click.option("--name", help="[default: the protocol's, with -local added]")
@click.option("--population", default="people", help="Who they are, e.g. 'adult outpatients'.")
@click.option("--credit", help="Whose data it is.")
@click.option("--prior", type=click.Choice(["uniform", "ability"]), help="[default: unchanged]")
@click.option(
    "--planning", type=click.Choice(["pre", "interim", "mixed"]), help="[default: unchanged]"
)
@click.option("--afresh", is_flag=True, help="Do not shrink towards the protocol's parameters.")
@out_file
def calibrate(
    trails: tuple[Path, ...],
    protocol: str | None,
    others: tuple[Path, ...],
    name: str | None,
    population: str,
    credit: str | None,
    prior: str | None,
    planning: "Planning | None",
    afresh: bool,
    out: TextIO,
) -> None:
    """Fit a protocol to trails files, whose people become its reference sample."""
    from tqdm import tqdm

    from app.models.fitting.optimise import MOST_ROUNDS
    from app.protocols.library import DEFAULT, load
    from app.research import calibration

    refuse_overwriting_inputs(out.name, *trails, *others)
    base = load(protocol or DEFAULT)
    visits, samples = read_files(trails, base), read_others(others, base)
    with tqdm(total=MOST_ROUNDS, desc="Fitting", unit=" rounds", leave=False, disable=None) as bar:
        fitted = calibration.calibrate(
            base,
            visits,
            name=name or f"{base.name[:58]}-local",
            source=", ".join(path.name for path in trails)[:2000],
            population=population,
            credit=credit,
            others=samples,
            prior=prior,
            planning=planning,
            afresh=afresh,
            progress=bar.update,
        )
    write_protocol(fitted, out)
    if record := fitted.calibration:
        click.echo(
            f"Fitted {fitted.name} to {record.reference.trails:,} trails of {record.population}: "
            f"{record.loss_per_trail:.3f} nats per trail.",
            err=True,
        )


COMMANDS = [calibrate]
