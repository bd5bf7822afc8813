"""`simreader power`: how many seeds and items an effect needs, by simulation from a fit."""

import math
import re
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from simreader.core import SimreaderError, suggestion
from simreader.stats.specs import FitSpec

if TYPE_CHECKING:
    from simreader.stats.power.population import Population
    from simreader.stats.power.simulation import Power

ENOUGH = 0.8
_MOST_ROWS = 2_000_000
_ROW = "{:>5}  {:>5}  {:>5}  {:>12}  {:>6}  {:>8}"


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
    if not math.isfinite(effect):
        raise SimreaderError(f"--effect should be a number, not {effect}.")
    for each in (each for each in group or () if "=" not in each):
        raise SimreaderError(f"--group should be like corpus=balanced, not '{each}'.")
    levels = dict(each.split("=", 1) for each in group or ())
    asked = _counts("--seeds", seeds), _counts("--items", items)
    spec = _finished_fit(study, fit)
    from simreader.stats.power.basis import read_basis
    from simreader.stats.power.simulation import simulate_power

    try:
        population, warnings = read_basis(spec, levels, term)
        designs = _designs(population, *asked)
    except SimreaderError as error:
        raise SimreaderError(f"No power can be given for {spec.name}. {error}") from error
    print(_heading(population, term, effect, simulations), end="\n\n")
    print(_ROW.format("seeds", "items", "power", "95% interval", "failed", "singular"), flush=True)
    rows = []
    for seed_count, item_count in designs:
        row = simulate_power(
            population,
            term=term,
            effect=effect,
            seeds=seed_count,
            items=item_count,
            simulations=simulations,
            random_seed=random_seed,
            engine=spec.engine,
            counts_seeds=spec.counts_seeds,
        )
        interval = "{:.0%} to {:.0%}".format(*row.interval)
        cells = seed_count, item_count, f"{row.share:.0%}", interval, row.failed, row.singular
        print(_ROW.format(*cells), flush=True)
        rows.append(row)
    print(f"\n{conclusion(rows, effect)}")
    if failed := sum(row.failed for row in rows):
        warnings.insert(0, f"{failed} refits failed or did not converge, and count as misses.")
    for warning in warnings:
        print(f"Warning: {warning}")


def _counts(option: str, text: str | None) -> list[int]:
    if text is not None and not re.fullmatch(r" *[0-9]{1,9}( *, *[0-9]{1,9})* *", text):
        raise SimreaderError(f"{option} should be whole numbers, as in 5,10,20, not '{text}'.")
    return sorted(set(map(int, text.split(",")))) if text else []


def _finished_fit(study: Path, name: str) -> FitSpec:
    from simreader.runner.freshness import Freshness
    from simreader.runner.plan_study import plan_study

    plan = plan_study(study)
    fits = {job.name: job for job in plan.of_step("fit") if job.is_fit}
    job = fits.get(name) or fits.get(f"{name}.fit")
    if job is None:
        raise SimreaderError(f"{study} has no fit '{name}'. {suggestion(name, fits)}")
    spec: FitSpec = job.spec
    if spec.shares_response:
        raise SimreaderError(
            f"No power can be given for {job.name}. It is fitted to people's times, so its power "
            "depends on readers and words, and not on seeds and items."
        )
    if Freshness(plan).is_due(job):
        raise SimreaderError(
            f"{job.name} is missing or out of date. Run `simreader run --configfile {study}` first."
        )
    return spec


def _designs(population: "Population", seeds: list[int], items: list[int]) -> list[tuple[int, int]]:
    if population.seeds == 1 and seeds not in ([], [1]):
        raise SimreaderError("It is of one model, so it cannot tell what more seeds would add.")
    if (population.seeds > 1 and min(seeds, default=2) < 2) or min(items, default=2) < 2:
        raise SimreaderError("A design needs at least 2 seeds and 2 items.")
    seeds = seeds or [population.seeds * n for n in ((1, 2, 4) if population.seeds > 1 else (1,))]
    items = items or [population.items, 2 * population.items]
    rows = len(population.rows) * seeds[-1] * items[-1] // (population.seeds * population.items)
    if rows > _MOST_ROWS:
        raise SimreaderError(f"The largest design has {rows:,} rows, of {_MOST_ROWS:,} allowed.")
    return list(product(seeds, items))


def _heading(population: "Population", term: str, effect: float, simulations: int) -> str:
    deviations = {f"{each}s": population.deviation(each) for each in ("model", "item")}
    deviations["residual"] = population.sigma
    listed = ", ".join(f"{name} {sd:.3g}" for name, sd in deviations.items() if sd is not None)
    return (
        f"{population.formula}\n"
        f"The study has {population.seeds} seed(s) and {population.items} items, and puts {term} "
        f"at {population.fixed[term]:.3g}.\nIts standard deviations are taken as true: {listed}.\n"
        f"Power to find {term} = {effect:g} at p < .05, from {simulations} simulations a design:"
    )


def conclusion(rows: "list[Power]", effect: float) -> str:
    if effect == 0:
        return "With an effect of 0 these are rates of false alarms, which should be near 5%."
    enough = [row for row in rows if row.share >= ENOUGH]
    if not enough:
        return f"None of these designs reaches {ENOUGH:.0%}. Try more --seeds or --items."
    best = min(enough, key=lambda row: (row.seeds * row.items, row.seeds))
    doubt = f" Its interval reaches below {ENOUGH:.0%}: more --simulations would narrow it."
    return (
        f"The smallest of these designs that reaches {ENOUGH:.0%} has {best.seeds} seed(s) and "
        f"{best.items} items.{doubt if best.interval[0] < ENOUGH else ''}"
    )
