"""Knows the names that programs and corpora give the column of readers."""

import pandas as pd

# In order of preference
READER_COLUMNS = (
    "reader",
    "workerid",
    "participant",
    "subject",
    "recording_session_label",
    "submission_id",
    "participant_id",
    "subject_id",
    "prolific_pid",
    "run_id",
)


def reader_column(cells: pd.DataFrame) -> str | None:
    """Return the column that names the readers, if there is one."""
    return next((column for column in READER_COLUMNS if column in cells), None)
