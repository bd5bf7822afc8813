"""A priming experiment asks what adapting to one structure does to related sentences."""

from simreader.experiments import DATA_TABLE, Kind, TableInfo, Versions

from .plan import plan_priming
from .schema import Priming

KIND = Kind(
    schema=Priming,
    plan=plan_priming,
    versions=Versions(scores=2, effects=4, figure=1),
    responses=("change", "priming"),
    tables={
        "items": DATA_TABLE,
        "priming": DATA_TABLE,
        "fit-priming": TableInfo(title="Priming, averaged over the two structures"),
        "fit-structures": TableInfo(title="Priming of each structure"),
    },
)
