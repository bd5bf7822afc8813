"""A contrast measures a difference between conditions in the surprisal of marked words.

`plan` turns the keys of `schema` into jobs. `measure` has the models read the items, `effects`
takes the difference for each item and model, a mixed model from `formula` is fitted to that, and
`figure` draws it. `findings` and `methods` supply the report's sentences. The folder `factors`
analyses crossed factors, `people` human reading times, and `milliseconds` converts the effect.
"""

from simreader.experiments import DATA_TABLE, Kind, TableInfo, TableRole, Versions

from .plan import plan_contrast
from .schema import Contrast

KIND = Kind(
    schema=Contrast,
    plan=plan_contrast,
    versions=Versions(scores=4, effects=8, figure=1),
    after=("reading_times",),
    layout=("x", "colour", "panels"),
    responses=("effect",),
    tables={
        "surprisals": DATA_TABLE,
        "conditions": DATA_TABLE,
        "baselines": TableInfo(title="The effect in n-gram models of the same corpus"),
        "fit-corpora": TableInfo(title="Differences between corpora"),
        "means": TableInfo(title="The models' means"),
        "factors": DATA_TABLE,
        "people.participants": TableInfo(title="Participants"),
        "people.means": TableInfo(title="People's means"),
        "people.accuracy": TableInfo(title="Accuracy by condition and by item"),
        "people.readers": DATA_TABLE,
        "people.exclusions": DATA_TABLE,
        "people.predictors.dropped": TableInfo(
            title="Left out of the fits with words' properties", role=TableRole.DROPPED
        ),
        "people.fit": TableInfo(title="People's fit"),
        "people.dropped": TableInfo(title="Left out of people's times", role=TableRole.DROPPED),
        "milliseconds.summary": TableInfo(title="Predicted and observed effects in milliseconds"),
        "milliseconds.dropped": TableInfo(
            title="Left out of the effects in milliseconds", role=TableRole.DROPPED
        ),
        "milliseconds.competence": DATA_TABLE,  # a copy of the contrast's own
        "snapshots.surprisals": DATA_TABLE,
        "snapshots.dropped": TableInfo(
            title="Left out of the snapshots' effects",
            role=TableRole.DROPPED,
            scope="the snapshots",
        ),
    },
)
