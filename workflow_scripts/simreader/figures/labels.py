"""What figures and sentences call things, and the study's other settings for figures."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from babel import Locale

from simreader.config import model_groups as groups
from simreader.config import schema
from simreader.config.figure_settings import Figures
from simreader.core import Frozen
from simreader.core.columns import column_name
from simreader.core.model_specs import ModelEntry
from simreader.core.prose import counted, listed
from simreader.figures.units import in_print
from simreader.scoring.measures import MEASURES
from simreader.stats.formula import LaggedTerm

_COLUMNS = {"size": "Layer size", "label": "Model", "language": "Language of the items"}
_TERMS = {
    "position": "position in the sentence", "length": "word length", "frequency": "word frequency",
    "adaptive": "adaptive surprisal",
}  # fmt: skip
_MEASURES = {
    "firstfix": "first fixation", "gaze": "gaze duration", "gopast": "go-past time",
    "total": "total time", "skip": "skipping",
}  # fmt: skip
_PHRASES = {"language": "{} items", "size": "size {}", "seed": "seed {}", "prime": "{} primes"}


class Look(Frozen):
    names: tuple[tuple[str, str, str], ...] = ()  # a column, one of its values, and our name for it
    labels: tuple[tuple[str, str], ...] = ()  # the study's, which win
    order: tuple[tuple[str, tuple[str, ...]], ...] = ()
    colours: tuple[tuple[str, str], ...] = ()
    width: float | None = None
    height: float | None = None
    font: str | None = None
    font_size: float = 8.0

    def _known(self, column: str, value: str) -> str | None:
        ours = (name for each, its, name in self.names if (each, its) == (column, value))
        return dict(self.labels).get(value.casefold()) or next(ours, None)

    def name(self, value: object, column: str = "") -> str:
        """A value, as a tick or a legend shows it."""
        text = as_text(value)
        if known := self._known(column, text):
            return known
        if column == "measure":
            return _MEASURES.get(text, text)
        if column in ("language", "architecture", ""):
            return language_name(text) if column == "language" else in_print(text)
        return text.replace("_", " ") if column in ("prime", "condition") else text

    def heading(self, column: str) -> str:
        """A column, as an axis shows it."""
        theirs = {column_name(key): label for key, label in self.labels}.get(column)
        return (
            theirs
            or self._known("", column)
            or _COLUMNS.get(column)
            or capital(column.replace("_", " "))
        )

    def phrase(self, value: object, column: str) -> str:
        """A value that has no axis or legend to say what it is."""
        if dict(self.labels).get(as_text(value).casefold()):
            return self.name(value)
        name = self.name(value, column)
        is_bare = not any(map(str.isalpha, name)) or name in ("True", "False", "yes", "no")
        usual = f"{self.heading(column).lower()} {{}}" if is_bare or column == "region" else "{}"
        return _PHRASES[column].format(name) if column in _PHRASES else usual.replace("{}", name)

    def term(self, term: str) -> str:
        """A coefficient's name, such as `surprisal, 1 word back`."""
        parts = []
        for part in term.split(":"):
            predictor, lag = LaggedTerm.from_column(part)
            name = part
            if predictor.removeprefix("adaptive_") in (*_TERMS, *MEASURES):
                name = _TERMS.get(predictor, predictor.replace("_", " "))
                if lag:
                    name += f", {counted(lag, 'word')} back"
            parts.append(dict(self.labels).get(part.casefold(), name))
        return " × ".join(parts)

    def phrases(
        self, levels: Mapping[str, object], in_sentence: bool = False, between: str = ", "
    ) -> str:
        """Such as `LSTM, Dutch items`. A model's name holds its label's."""
        in_sentence |= "language" in levels  # since a corpus is named by its languages too
        parts = [
            (in_sentence and column == "corpus" and self._known("readers", str(value)))
            or self.phrase(value, column)
            for column, value in levels.items()
            if value == value and value != "" and not (column == "label" and "model" in levels)
        ]
        return between.join(dict.fromkeys(parts))


def as_text(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def language_name(code: str) -> str:
    return Locale("en").languages.get(code, code)


def label_columns(models: Sequence[ModelEntry]) -> dict[str, list[str]]:
    """For each group, the columns that tell its models apart but for their seeds."""
    columns = ("corpus", "architecture", "size")
    found = {(m.group, name, getattr(m, name)) for m in models for name in columns}
    counts = Counter((group, name) for group, name, _ in found)
    return {m.group: [name for name in columns if counts[m.group, name] > 1] for m in models}


def labels_of(models: Sequence[ModelEntry]) -> dict[ModelEntry, str]:
    columns = label_columns(models)
    return {m: " ".join([m.group, *(str(getattr(m, c)) for c in columns[m.group])]) for m in models}


def look_of(study: schema.Study, models: Sequence[ModelEntry], own: Figures | None = None) -> Look:
    """An experiment's own settings are laid over the study's, label by label."""
    layers = [each.model_dump(exclude_unset=True) for each in (study.figures, own or Figures())]
    plain = {k: v for each in layers for k, v in each.items() if k in Figures.model_fields}
    for key in ("labels", "order", "colours"):
        merged = {k.casefold(): v for each in layers for k, v in each.get(key, {}).items()}
        pairs = (
            (k, tuple(map(str.casefold, v)) if key == "order" else v) for k, v in merged.items()
        )
        plain[key] = tuple(sorted(pairs))
    corpora = Look(tuple(_corpora(study, models)), plain["labels"])
    return Look((*corpora.names, *dict.fromkeys(_models(corpora, models))), **plain)


def _corpora(study: schema.Study, models: Sequence[ModelEntry]) -> Iterator[tuple[str, str, str]]:
    # A model from another tool has its group's name in the place of a corpus.
    own = (
        m
        for m in models
        if not isinstance(study.models[m.group], groups.ImportedModel | groups.PretrainedModel)
    )
    histories = {m.corpus: m.corpus.split(" + ") for m in own if m.size or m.corpus != m.group}
    described = {
        name: ", then ".join(_mixture(study, study.corpora[stage]) for stage in stages)
        for name, stages in histories.items()
        if set(stages) <= set(study.corpora)
    }
    uses = Counter(described.values())
    for name, text in described.items():
        is_plain = uses[text] == 1 or name.casefold() == text.casefold()
        yield "corpus", name, (text := text if is_plain else f"{text} ({name})")
        yield "readers", name, f"models trained on {text}"
    yield "", "corpus", "Training text" if {m.corpus for m in models} <= {*described} else "Model"


def _mixture(study: schema.Study, corpus: schema.Corpus) -> str:
    # The order of a mix's keys means nothing, so it must not change a name.
    texts = corpus.order or sorted(corpus.mix, key=lambda text: (-corpus.mix[text], text))
    names = {text: language_name(study.texts[text].language) for text in texts}
    if len(set(names.values())) < len(names):
        names = {text: text for text in names}
    total = sum(corpus.mix.values())
    shares = [f"{100 * corpus.mix[text] / total:.3g}% {name}" for text, name in names.items()]
    if len(names) == 1:
        return next(iter(names.values()))
    if corpus.batches == "overlapping":
        return ", then also ".join(shares)
    return (
        ", then ".join(shares) if corpus.order and corpus.batches == "in_turn" else listed(shares)
    )


def _models(look: Look, models: Sequence[ModelEntry]) -> Iterator[tuple[str, str, str]]:
    columns, labels = label_columns(models), labels_of(models)
    seeds = Counter(labels.values())
    for model, label in labels.items():
        parts = [look.phrase(getattr(model, name), name) for name in columns[model.group]]
        group = [look.name(model.group, "group")] * (len(columns) > 1 or not parts)
        name = dict(look.labels).get(label.casefold()) or ", ".join([*group, *parts])
        yield "label", label, name
        yield "model", model.name, name + f", seed {model.seed}" * (seeds[label] > 1)
