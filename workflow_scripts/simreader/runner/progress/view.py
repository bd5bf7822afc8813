"""The view of a run, as lines that fit a terminal of any size."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from rich.text import Text

from simreader.training.status import Reading

CUSTOM = "custom"  # stands for the step of a user's own rule
# In the order shown. A step that is not named here makes tables.
_STAGES = {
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
    "Custom rules": [CUSTOM],
}
_STATES = {"running": "cyan", "queued": "dim", "failed": "bold red"}
_FEWEST_MODELS = 4  # lines of them, for which idle stages give way


@dataclass
class View:
    title: str
    # For each stage, how many of its jobs are done, due, running, queued or failed
    stages: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    training: dict[str, Reading] = field(default_factory=dict)
    alerts: list[str] = field(default_factory=list)

    def count(self, step: str, state: str, jobs: int = 1) -> None:
        stage = next((name for name, steps in _STAGES.items() if step in steps), "Tables")
        self.stages[stage][state] += jobs

    def lines(self, width: int, height: int | None = None) -> list[Text]:
        stages = {name: self.stages[name] for name in _STAGES if name in self.stages}
        alerts = [Text(each, "red") for each in self.alerts]
        models = _models(self.training, width)
        if height is not None:
            alerts = _first(alerts, max(2, height // 6), "failed")
            room = height - 1 - len(alerts)
            if len(stages) + min(len(models), _FEWEST_MODELS) > room:
                stages = {k: v for k, v in stages.items() if any(v[state] for state in _STATES)}
            models = _first(models, max(2, room - len(stages)), "in training")
        rows = [_stage(name, jobs, width) for name, jobs in stages.items()]
        lines = [Text(self.title, "bold"), *alerts, *rows, *models][:height]
        for line in lines:
            line.truncate(width, overflow="ellipsis")
        return lines


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 100 else f"{minutes / 60:.1f} h"


def _first(lines: list[Text], room: int, what: str) -> list[Text]:
    if len(lines) <= room:
        return lines
    return [*lines[: room - 1], Text(f"  and {len(lines) - room + 1} more {what}", "dim")]


def _bar(share: float, length: int) -> Text:
    full = int(share * length)
    return Text.assemble(("█" * full, "green"), ("░" * (length - full), "dim"))


def _stage(name: str, jobs: Counter[str], width: int) -> Text:
    bar = _bar(jobs["done"] / jobs.total(), min(20, width // 5))
    line = Text.assemble(f"  {name:<13}", bar, f" {jobs['done']:>3}/{jobs.total():<3}")
    for state, style in _STATES.items():
        if jobs[state]:
            line.append(f" {jobs[state]} {state}", style)
    return line


def _models(training: dict[str, Reading], width: int) -> list[Text]:
    """Those that are nearest their end come first, since not all may be shown."""
    if not training:
        return []
    length, heads = min(12, width // 8), "   epoch perplexity time left"
    room = max(3, min(max(map(len, training)), width - len(heads) - length - 3))
    lines = [Text(f"{'In training'[: room + length + 3]:<{room + length + 3}}{heads}", "bold")]
    for name, now in sorted(training.items(), key=lambda each: (-each[1].share, each[0])):
        if len(name) > room:  # both ends of a name tell models apart
            name = f"{name[: (room - 1) // 2]}…{name[-(room // 2) :]}"
        perplexity = "-" if now.perplexity is None else f"{now.perplexity:.4g}"
        left = "-" if now.seconds_left is None else duration(now.seconds_left)
        numbers = f"{f'{now.epoch}/{now.epochs}':>8} {perplexity:>10} {left:>9}"
        lines.append(Text.assemble(f"  {name:<{room}} ", _bar(now.share, length), numbers))
    return lines
