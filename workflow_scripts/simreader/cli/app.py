"""The `simreader` command."""

import json
import logging
import os
import sys
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import simreader
from simreader.core import SimreaderError, keeping
from simreader.core.errors import explain
from simreader.runner.power import power

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(simreader.__version__)
        raise typer.Exit


@app.callback(help=simreader.__doc__)
def _options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def workflow_folder() -> Path:
    """A wheel carries the workflow inside the package. In a checkout it is at the top."""
    package = Path(__file__).resolve().parents[1]
    return package / "workflow" if (package / "workflow").is_dir() else package.parents[1]


def _is_our_profile(argument: str) -> bool:
    """`--profile profiles/slurm` is the packaged profile, unless this folder has its own."""
    return argument == "profiles/slurm" and not Path(argument).exists()


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)
def run(context: typer.Context) -> None:
    """Run the workflow on this folder's config.yaml. Takes Snakemake's arguments."""
    for option, value in pairwise(context.args):
        if option == "--configfile" and not Path(value).is_file():
            raise SimreaderError(f"--configfile: no study file was found at {value}.")
    folder = workflow_folder()
    # On a cluster, this machine's cores must not limit the jobs.
    has_say = {"--profile", "--executor", "--jobs", "-j"} & {
        each.partition("=")[0] for each in context.args
    }
    command = [
        *(sys.executable, "-m", "snakemake_logger_plugin_simreader"),
        *(() if has_say else ("--cores", "all")),  # a later --cores wins
        *("--snakefile", str(folder / "Snakefile")),
        *("--workflow-profile", str(folder / "profiles" / "default")),
        *(str(folder / each) if _is_our_profile(each) else each for each in context.args),
    ]
    os.execv(sys.executable, command)


@app.command()
def status(
    study: Annotated[Path, Argument(help="The study file.")] = Path("config.yaml"),
    watch: Annotated[bool, Option("--watch", help="Keep looking until the run ends.")] = False,
) -> None:
    """Show how far a study has come, from its files. Changes nothing, so is safe during a run."""
    from simreader.runner.progress.status import show_status

    show_status(study, watch)


@app.command()
def step(
    stage: Annotated[str, Argument(help="Such as train, score, effects, fit or figure.")],
    name: Annotated[str, Argument(help="Its folder, table or figure.")],
    study: Annotated[Path, Option(help="The study file.")] = Path("config.yaml"),
    config: Annotated[str, Option(help="Changes to the study, as JSON.")] = "{}",
    log: Annotated[Path | None, Option(help="A file for its progress.")] = None,
) -> None:
    """Run one job of the workflow. `simreader run -n -p` prints these commands."""
    from simreader.runner.step import run_step

    raise typer.Exit(run_step(stage, name, study, json.loads(config), log))


@app.command("import-model")
def import_model(
    weights: Annotated[Path, Argument(help="A state dict, a pickled module or safetensors.")],
    vocab: Annotated[Path, Argument(help="One word a line, in the weights' order.")],
    out_dir: Annotated[Path, Argument(help="The folder to make.")],
    lowercase: Annotated[
        bool, Option("--lowercase", help="It was trained on lower-cased text.")
    ] = False,
    nonlinearity: Annotated[
        Literal["tanh", "relu"] | None, Option(help="For an Elman network's state dict.")
    ] = None,
) -> None:
    """Turn another tool's LSTM, GRU or Elman model into one of ours. Runs no code from the file."""
    from simreader.models.importing import convert as importing
    from simreader.models.record import read_record

    model = importing.import_model(weights, vocab, out_dir, lowercase, nonlinearity)
    shape, words = read_record(out_dir)["shape"], len(model.vocabulary)
    print(f"{out_dir}: {shape['type']}, {shape['layers']} x {shape['size']}, {words} words")


@app.command()
def score(
    model: Annotated[Path, Argument(help="A model's folder or archive, or hf:NAME.")],
    file: Annotated[Path, Argument(help="One sentence a line, in UTF-8.")],
    adapt: Annotated[
        float | None,
        Option(metavar="RATE", help="Learn from each sentence after scoring it."),
    ] = None,
    carry_gradients: Annotated[
        bool,
        Option("--carry-gradients", help="Never clear gradients, like neural-complexity 1.x."),
    ] = False,
    pretokenized: Annotated[
        bool, Option("--pretokenized", help="Take each word as one token, as it stands.")
    ] = False,
    space_correction: Annotated[
        bool,
        Option("--space-correction", help="With hf:NAME, count a word's end with that word."),
    ] = False,
    start_token: Annotated[
        str | None, Option(help="With hf:NAME, the token that each sentence follows.")
    ] = None,
    revision: Annotated[str, Option(help="With hf:NAME, a branch, tag or commit.")] = "main",
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to run.")] = "auto",
    language: Annotated[
        str | None, Option(help="The file's language, for a model with separate entries.")
    ] = None,
) -> None:
    """Print each word's surprisal, entropy and entropy reduction as TSV, in bits."""
    if carry_gradients and adapt is None:
        raise SimreaderError("--carry-gradients needs --adapt RATE.")
    from simreader import api
    from simreader.core.model_archive import opened
    from simreader.models.record import read_record

    sentences = api.read_sentences(file)
    if (name := str(model).removeprefix("hf:")) != str(model):
        reader = api.load_huggingface(name, space_correction, device, revision, start_token)
    elif space_correction or start_token or revision != "main":
        raise SimreaderError(
            "--start-token, --revision or --space-correction is for a model given as hf:NAME."
        )
    else:
        with opened(model) as folder:
            reader, record = api.load_model(folder, device, language), read_record(folder)
        for note in record.get("notes", ()):
            print(f"simreader: about this model's training: {note}", file=sys.stderr)
    table = api.adapt(reader, sentences, adapt or 0.0, carry_gradients, pretokenized)
    table.to_csv(sys.stdout.buffer, sep="\t", index=False, float_format="%.6f", lineterminator="\n")


@app.command()
def export(
    model: Annotated[Path, Argument(help="A model's folder. `simreader models` lists them.")],
    archive: Annotated[Path, Argument(help="The zip file to make.")],
    licence: Annotated[str | None, Option(help="That of any training text of your own.")] = None,
) -> None:
    """Write a model with a card as one archive, which any study can name."""
    from simreader.models.export import export_model

    print(export_model(model, archive, licence))


@app.command()
def init(folder: Annotated[Path, Argument(help="Where to put it.", metavar="DIR")]) -> None:
    """Make a commented study, with example items, that runs as it is."""
    from simreader.corpora.registry import RESOURCES

    files = {folder / each.name: each for each in sorted((RESOURCES / "template").iterdir())}
    keeping.require_new(files)
    folder.mkdir(parents=True, exist_ok=True)
    for target, source in files.items():
        target.write_bytes(source.read_bytes())
    print(f"Made {' and '.join(map(str, files))}. In that folder, try `simreader run`.")


@app.command()
def check(
    study: Annotated[Path, Argument(help="The study file.")] = Path("config.yaml"),
    gpu: Annotated[
        bool, Option("--gpu", help="Instead, prove and time the training step on this card.")
    ] = False,
) -> None:
    """Validate a study, its stimuli, its formulas and R. Say what would run, and at what cost."""
    from simreader.runner.check import check_study
    from simreader.runner.check_gpu import check_gpu

    for paragraph in (check_gpu if gpu else check_study)(study):
        print(paragraph, end="\n\n", flush=True)


app.command()(power)


@app.command()
def models() -> None:
    """List the models under results/, with their settings and perplexity."""
    from simreader.runner import stored_models

    _show_models(stored_models.stored_folders())


@app.command()
def prune(
    studies: Annotated[list[Path], Argument(help="The studies whose models are to stay.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Show the stored models that none of these studies uses, and offer to remove them."""
    from simreader.runner import pruning
    from simreader.runner.workflow_run import claim_results

    unused = pruning.unused_folders(studies)
    _show_models(unused)
    if unused and (yes or typer.confirm(f"Remove these {len(unused)} models for good?")):
        with claim_results():
            if not yes:  # a run or the user may have changed things while the question stood
                unused = [folder for folder in pruning.unused_folders(studies) if folder in unused]
            for folder in unused:
                pruning.remove_model(folder)
        print(f"Removed {len(unused)} models.")


def _show_models(folders: list[Path]) -> None:
    from simreader.runner.stored_models import describe_models

    print(describe_models(folders).fillna("").to_string(index=False) if folders else "No models.")


def main(arguments: list[str] | None = None) -> None:
    logging.basicConfig(format="simreader: %(message)s")
    try:
        app(arguments, prog_name="simreader")
    except (SimreaderError, OSError) as error:
        sys.exit(f"simreader: {explain(error)}")
