"""The table of architectures. It names their classes, so that planning loads no torch.

To add one, write a subclass of `Network` in this folder, and give it a row in `ARCHITECTURES`.
"""

from dataclasses import field

from simreader.core import Frozen
from simreader.core.specs import Option


class ArchitectureRow(Frozen):
    """What planning, training and the report need to know of an architecture."""

    network: str  # its class, as `file:name` in this folder
    printed: str  # its name in figures and in the report
    matrices: int  # of size × size in a layer, for estimates of cost
    # `layers`, `bptt` and `learning_rate`. A study cannot train an architecture that has none.
    defaults: dict[str, float] = field(default_factory=dict)
    options: dict[str, Option] = field(default_factory=dict)  # fields of `NetworkSpec`
    has_window: bool = False  # it sees `bptt` tokens, and carries no state
    # Its body may run under autocast. A recurrent one may not, since its state would be rounded.
    mixed_precision: bool = False


# The defaults of the first three are Table 1 of Roslund and Matusevych (2022).
ARCHITECTURES = {
    "srn": ArchitectureRow(
        network="recurrent:Srn",
        printed="SRN",
        matrices=2,
        defaults={"layers": 1, "bptt": 3, "learning_rate": 2.0},
    ),
    "lstm": ArchitectureRow(
        network="lstm:Lstm",
        printed="LSTM",
        matrices=8,
        defaults={"layers": 2, "bptt": 35, "learning_rate": 20.0},
    ),
    "transformer": ArchitectureRow(
        network="transformer:Transformer",
        printed="Transformer",
        matrices=8,
        defaults={"layers": 8, "bptt": 35, "learning_rate": 2.0},
        options={"heads": Option(default=8, about="A Transformer's attention heads.", least=1)},
        has_window=True,
        mixed_precision=True,
    ),
    "gru": ArchitectureRow(
        network="recurrent:Gru",
        printed="GRU",
        matrices=6,
        defaults={"layers": 2, "bptt": 35, "learning_rate": 20.0},
    ),
    "srn_relu": ArchitectureRow(network="recurrent:ReluSrn", printed="SRN with ReLU", matrices=2),
}
TRAINABLE = {name: row for name, row in ARCHITECTURES.items() if row.defaults}
