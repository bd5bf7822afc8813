"""An experiment that predicts people's reading times from models, with and without adaptation."""

from simreader.experiments import DATA_TABLE, Kind, TableInfo, TableRole, Versions

from .plan import plan_reading_times
from .schema import ReadingTimes

KIND = Kind(
    schema=ReadingTimes,
    plan=plan_reading_times,
    versions=Versions(scores=3, effects=7, figure=1),
    tables={
        "perplexity": TableInfo(title="Perplexity, with and without adaptation", is_main=True),
        "by-story": DATA_TABLE,
        "scales": DATA_TABLE,
        "side-by-side": DATA_TABLE,
        "comparison": TableInfo(title="Held-out gain in log-likelihood"),
        "comparison.pooled": TableInfo(title="Held-out gain for 1,000 rows, over seeds"),
        "comparison.pairs": TableInfo(title="Differences in held-out gain"),
        "comparison.match": TableInfo(title="The advantage of sharing the readers' first language"),
        "comparison.matrix": DATA_TABLE,
        "comparison.by-sentence": DATA_TABLE,
        "comparison.by-text": DATA_TABLE,
        "smooth": TableInfo(title="Smooths of reading time on surprisal"),
        "smooth.curve": DATA_TABLE,
        "exposure.change": TableInfo(
            title="Held-out gain at the end of training, less that at half the exposure"
        ),
        "exposure.dropped": TableInfo(
            title="Left out of the gain against exposure", role=TableRole.DROPPED
        ),
    },
)
