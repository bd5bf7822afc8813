"""A priming experiment asks what adapting to one structure does to related sentences."""

from simreader.experiments import DATA_TABLE, Kind, TableInfo, Versions

from .plan import plan_priming
from .schema import Priming

KIND = Kind(
    schema=Priming,
    plan=plan_priming,
    versions=Versions(scores=3, effects=5, figure=1),
    responses=("change", "priming", "before", "after", "gain", "adaptation"),
    tables={
        "items": DATA_TABLE,
        "priming": DATA_TABLE,
        "adaptation": DATA_TABLE,
        "matrix": TableInfo(title="Adaptation effect, by adapted and tested structure"),
        "fit-matrix": TableInfo(title="Adaptation effect of each cell, at each rate"),
        "fit-priming": TableInfo(title="Priming, averaged over the structures"),
        "fit-structures": TableInfo(title="Priming of each structure"),
    },
)
