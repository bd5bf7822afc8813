"""`simreader import-model` converts another tool's model."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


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
    from simreader.models.importing import convert
    from simreader.models.record import ModelRecord

    model = convert.import_model(weights, vocab, out_dir, lowercase, nonlinearity)
    record = ModelRecord.load(out_dir)
    words = len(model.vocabulary)
    print(f"{out_dir}: {record.shape.type}, {record.layers} x {record.shape.size}, {words} words")
