"""The table of architectures. It names their classes, so that planning loads no torch."""

from dataclasses import field

from simreader.core import Frozen
from simreader.core.specs import Option


class ArchitectureRow(Frozen):
    network: str  # its class, as `file:name` in this folder
    printed: str
    matrices: int  # of size × size in a layer, for estimates of cost
    # `layers`, `bptt` and `learning_rate`. A study cannot train an architecture that has none.
    defaults: dict[str, float] = field(default_factory=dict)
    options: dict[str, Option] = field(default_factory=dict)  # fields of `NetworkSpec`
    has_window: bool = False  # it sees `bptt` tokens, and carries no state
    mixed_precision: bool = False  # not for recurrent layers, whose rounding would add up


# The defaults of the first three are Table 1 of Roslund and Matusevych (2022).
ARCHITECTURES = {
    "srn": ArchitectureRow("srn:Srn", "SRN", 2, {"layers": 1, "bptt": 3, "learning_rate": 2.0}),
    "lstm": ArchitectureRow(
        "lstm:Lstm", "LSTM", 8, {"layers": 2, "bptt": 35, "learning_rate": 20.0}
    ),
    "transformer": ArchitectureRow(
        "transformer:Transformer",
        "Transformer",
        8,
        {"layers": 8, "bptt": 35, "learning_rate": 2.0},
        {"heads": Option(8, "A Transformer's attention heads.", least=1)},
        has_window=True,
        mixed_precision=True,
    ),
    "gru": ArchitectureRow("gru:Gru", "GRU", 6, {"layers": 2, "bptt": 35, "learning_rate": 20.0}),
    "srn_relu": ArchitectureRow("imported:ReluSrn", "SRN with ReLU", 2),
}
TRAINABLE = {name: row for name, row in ARCHITECTURES.items() if row.defaults}
