"""Draw the state of a run as lines that fit a terminal of any size."""

from collections import Counter

from rich.text import Text

from simreader.core import Frozen
from simreader.runner.progress.state import CUSTOM_STEP, JobState, RunState
from simreader.training.status import TrainingStatus

# Each heading has a row, in this order, for the jobs of its steps.
_STEPS_BY_HEADING = {
    "Downloads": ["download"],
    "Texts": ["text"],
    "Corpora": ["corpus"],
    "Rate search": ["trial", "pick"],
    "Models": ["pack", "train", "import"],
    "Scores": ["score"],
    "Tables": [],
    "Fits": ["fit"],
    "Figures": ["figure"],
    "Report": ["report"],
    "Custom rules": [CUSTOM_STEP],
}
_HEADING_OF_OTHER_STEPS = "Tables"
_STYLE_OF_ACTIVE_STATES = {
    JobState.RUNNING: "cyan",
    JobState.QUEUED: "dim",
    JobState.FAILED: "bold red",
}
_FEWEST_LINES_OF_MODELS = 4  # for which the rows without active jobs give way
_TRAINING_COLUMNS = "   epoch perplexity time left"


class View(Frozen):
    """A view shows a title, any failures, a row for each heading, and the models in training."""

    title: str
    state: RunState
    shows_failures: bool = True  # The last view of a run leaves them to the lines after it.

    def lines(self, width: int, height: int | None = None) -> list[Text]:
        """Return the view's lines. If `height` is too small for all, the least useful give way."""
        jobs_by_heading = _group_by_heading(self.state)
        models = _training_table(self.state.training, width)
        failures = []
        if self.shows_failures:
            failures = [Text(failure.headline, "red") for failure in self.state.failures]

        if height is not None:
            failures = _shortened(failures, room=max(2, height // 6), the_rest_are="failed")
            room = height - 1 - len(failures)
            if len(jobs_by_heading) + min(len(models), _FEWEST_LINES_OF_MODELS) > room:
                jobs_by_heading = {
                    heading: jobs for heading, jobs in jobs_by_heading.items() if _are_active(jobs)
                }
            room_for_models = max(2, room - len(jobs_by_heading))
            models = _shortened(models, room=room_for_models, the_rest_are="in training")

        rows = [_row_of_jobs(heading, jobs, width) for heading, jobs in jobs_by_heading.items()]
        lines = [Text(self.title, "bold"), *failures, *rows, *models][:height]
        for line in lines:
            line.truncate(width, overflow="ellipsis")
        return lines


def format_duration(seconds: float) -> str:
    """Return a time in seconds, minutes or hours, whichever needs no more than two digits."""
    if seconds < 100:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    if minutes < 100:
        return f"{minutes} min"
    return f"{minutes / 60:.1f} h"


def _group_by_heading(state: RunState) -> dict[str, Counter[JobState]]:
    grouped = {heading: Counter[JobState]() for heading in _STEPS_BY_HEADING}
    for step, jobs in state.jobs_by_step.items():
        grouped[_heading_of(step)].update(jobs)
    return {heading: jobs for heading, jobs in grouped.items() if jobs.total()}


def _heading_of(step: str) -> str:
    for heading, steps in _STEPS_BY_HEADING.items():
        if step in steps:
            return heading
    return _HEADING_OF_OTHER_STEPS


def _are_active(jobs: Counter[JobState]) -> bool:
    return any(jobs[state] for state in _STYLE_OF_ACTIVE_STATES)


def _shortened(lines: list[Text], room: int, the_rest_are: str) -> list[Text]:
    if len(lines) <= room:
        return lines
    shown = lines[: room - 1]
    return [*shown, Text(f"  and {len(lines) - len(shown)} more {the_rest_are}", "dim")]


def _bar(share: float, length: int) -> Text:
    full = int(share * length)
    return Text.assemble(("█" * full, "green"), ("░" * (length - full), "dim"))


def _row_of_jobs(heading: str, jobs: Counter[JobState], width: int) -> Text:
    done = jobs[JobState.DONE]
    bar = _bar(done / jobs.total(), length=min(20, width // 5))
    row = Text.assemble(f"  {heading:<13}", bar, f" {done:>3}/{jobs.total():<3}")
    for state, style in _STYLE_OF_ACTIVE_STATES.items():
        if jobs[state]:
            row.append(f" {jobs[state]} {state.value}", style)
    return row


def _training_table(training: dict[str, TrainingStatus], width: int) -> list[Text]:
    """Return a line for each model. Those nearest their end come first, since not all may fit."""
    if not training:
        return []
    bar_length = min(12, width // 8)
    spaces = 3  # two before a name, and one after it
    longest_name = max(len(name) for name in training)
    room_for_name = width - len(_TRAINING_COLUMNS) - bar_length - spaces
    name_width = max(3, min(longest_name, room_for_name))
    title_width = name_width + bar_length + spaces

    lines = [Text("In training"[:title_width].ljust(title_width) + _TRAINING_COLUMNS, "bold")]
    for name in sorted(training, key=lambda name: (-training[name].share, name)):
        label = f"  {_elided(name, name_width):<{name_width}} "
        bar = _bar(training[name].share, bar_length)
        lines.append(Text.assemble(label, bar, _training_numbers(training[name])))
    return lines


def _elided(name: str, width: int) -> str:
    """Shorten a name in its middle, since both of its ends tell models apart."""
    if len(name) <= width:
        return name
    start = name[: (width - 1) // 2]
    end = name[-(width // 2) :]
    return f"{start}…{end}"


def _training_numbers(status: TrainingStatus) -> str:
    epoch = f"{status.epoch}/{status.epochs}"
    perplexity = "-" if status.perplexity is None else f"{status.perplexity:.4g}"
    time_left = "-" if status.seconds_left is None else format_duration(status.seconds_left)
    return f"{epoch:>8} {perplexity:>10} {time_left:>9}"
