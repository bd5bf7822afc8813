"""`simreader power` says how many seeds and items an effect needs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def power(
    fit: Annotated[str, Argument(help="An experiment, or a fit such as cognates.fit-each.")],
    term: Annotated[str, Option(help="A term, as the table of the fit spells it.")],
    effect: Annotated[float, Option(help="The term's true size, in the fit's units.")],
    group: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=LEVEL", help="Which of the fit's groups. Can be repeated."),
    ] = None,
    seeds: Annotated[
        str | None, Option(help="Such as 3,5,10. By default 1, 2 and 4 times the study's.")
    ] = None,
    items: Annotated[
        str | None, Option(help="Such as 40,80. By default 1 and 2 times the study's.")
    ] = None,
    simulations: Annotated[int, Option(min=1, help="For each design.")] = 200,
    random_seed: Annotated[int, Option(min=0, help="Decides the simulations.")] = 1,
    study: Annotated[Path, Option(help="The study file.")] = Path("config.yaml"),
) -> None:
    """Say how many seeds and items an effect needs, by simulation from a finished study's fit."""
    from simreader.runner.power import power_analysis

    lines = power_analysis(
        study=study,
        fit=fit,
        term=term,
        effect=effect,
        group=group or [],
        seeds=seeds,
        items=items,
        simulations=simulations,
        random_seed=random_seed,
    )
    for line in lines:
        print(line, flush=True)
