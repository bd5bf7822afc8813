"""What figures and sentences call things, and the study's other settings for figures."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from babel import Locale

from simreader.config.figure_settings import Figures
from simreader.config.schema import Corpus, Study
from simreader.core import Frozen
from simreader.core.columns import column_name
from simreader.core.model_specs import ModelEntry
from simreader.core.prose import as_text, counted, listed
from simreader.figures.units import spell_architectures
from simreader.scoring.measures import MEASURES
from simreader.stats.formula import LaggedTerm
from simreader.stats.specs import VERSUS

_HEADINGS = {
    "size": "Layer size",
    "label": "Model",
    "language": "Language of the items",
    "people": "Group",
}
_PREDICTOR_NAMES = {
    "position": "position in the sentence",
    "length": "word length",
    "frequency": "word frequency",
    "adaptive": "adaptive surprisal",
}
_EYE_MEASURE_NAMES = {
    "firstfix": "first fixation",
    "gaze": "gaze duration",
    "gopast": "go-past time",
    "total": "total time",
    "skip": "skipping",
    "rt": "reading time",
    "correct": "accuracy",
    "regression": "regressions",
}
_PHRASES = {"language": "{} items", "size": "size {}", "seed": "seed {}", "prime": "{} primes"}

# In `Look.names`, these stand in the place of a column.
_COLUMN_HEADING = ""  # The value is then itself a column.
_READERS_OF_CORPUS = "readers"  # The name is for the corpus's models, as a sentence speaks of them.


class Look(Frozen):
    """A look holds a study's names for things, and its settings for figures.

    Attributes:
        names: simreader's names for models and corpora, each as a column, a value and the name.
        labels: The study's `labels` by their casefolded keys. They win over `names`.
        order: For some columns, the casefolded values that come first.
        colours: For some casefolded values, their colours.
        width: A figure's width in centimetres, if the study gives one.
        height: Its height in centimetres, likewise.
        font: The name of the font, likewise.
        font_size: The size of text, in points.
    """

    names: tuple[tuple[str, str, str], ...] = ()
    labels: tuple[tuple[str, str], ...] = ()
    order: tuple[tuple[str, tuple[str, ...]], ...] = ()
    colours: tuple[tuple[str, str], ...] = ()
    width: float | None = None
    height: float | None = None
    font: str | None = None
    font_size: float = 8.0

    def study_label(self, text: str) -> str | None:
        """Return the label that the study gives to this text in any case, if it gives one."""
        return dict(self.labels).get(text.casefold())

    def _stored_name(self, column: str, text: str) -> str | None:
        if label := self.study_label(text):
            return label
        for named_column, named_text, name in self.names:
            if named_column == column and named_text == text:
                return name
        return None

    def name(self, value: object, column: str = "") -> str:
        """Return a value of a column as a tick or a legend shows it."""
        text = as_text(value)
        if name := self._stored_name(column, text):
            return name
        if column == "measure":
            return _EYE_MEASURE_NAMES.get(text, text)
        if column == "language":
            return language_name(text)
        if column in ("architecture", ""):
            return spell_architectures(text)
        if column in ("prime", "condition"):
            return text.replace("_", " ")
        return text

    def with_names(self, text: str) -> str:
        """Return a note or a message with names for its “quoted” labels and each `model FOLDER`."""
        names = {}
        for column, value, name in self.names:
            if column == "label":
                names[f"“{value}”"] = f"“{name}”"
            elif column == "model":
                names[f"model {value}"] = f"model “{name}”"
        present = sorted((value for value in names if value in text), key=len, reverse=True)
        if not present:
            return text
        # One pass leaves alone a name that is also the label of other models.
        pattern = "|".join(rf"(?<![\w-]){re.escape(value)}(?![\w-])" for value in present)
        return re.sub(pattern, lambda match: names[match[0]], text)

    def heading(self, column: str) -> str:
        """Return a column's name as an axis shows it."""
        # A study may label a column by the header in its own file, such as `Word Length`.
        labels_by_column = {column_name(key): label for key, label in self.labels}
        return (
            labels_by_column.get(column)
            or self._stored_name(_COLUMN_HEADING, column)
            or _HEADINGS.get(column)
            or capitalised(column.replace("_", " "))
        )

    def phrase(self, value: object, column: str) -> str:
        """Return a value in words that need no axis or legend beside them, such as `size 64`."""
        if label := self.study_label(as_text(value)):
            return label
        name = self.name(value, column)
        if column in _PHRASES:
            return _PHRASES[column].format(name)
        has_letters = any(character.isalpha() for character in name)
        is_truth_value = name in ("True", "False", "yes", "no")
        if column == "region" or is_truth_value or not has_letters:
            return f"{self.heading(column).lower()} {name}"
        return name

    def phrases(
        self, levels: Mapping[str, object], in_sentence: bool = False, between: str = ", "
    ) -> str:
        """Describe a group of rows by its values in some columns, as in `LSTM, Dutch items`.

        Args:
            levels: The value of each column. Empty and missing ones are passed over.
            in_sentence: Whether to say `models trained on Dutch` for a corpus, and not `Dutch`.
            between: What is put between the phrases.
        """
        # A corpus is named by its languages, and could be mistaken for the language of the items.
        names_readers = in_sentence or "language" in levels
        phrases: list[str] = []
        items = ""
        for column, value in levels.items():
            is_in_name_of_model = column == "label" and "model" in levels
            if _is_blank(value) or is_in_name_of_model:
                continue
            factor = column.removeprefix(VERSUS)
            readers = None
            if factor == "corpus" and names_readers:
                readers = self._stored_name(_READERS_OF_CORPUS, str(value))
            phrase = readers or self.phrase(value, factor)
            if column == "language" and in_sentence and VERSUS + column not in levels:
                items = phrase
            elif factor != column and phrases:
                phrases[-1] += f" compared with {phrase}" if in_sentence else f" against {phrase}"
            else:
                phrases.append(phrase)
        if items:
            phrases.append(f"reading {items}" if phrases else items)
        return between.join(dict.fromkeys(phrases))

    def term(self, term: str) -> str:
        """Return a coefficient's name in words, such as `surprisal, 1 word back`."""
        names = []
        for column in term.split(":"):
            label = self.study_label(column)
            names.append(_predictor_name(column) if label is None else label)
        return " × ".join(names)


def _is_blank(value: object) -> bool:
    # Only NaN differs from itself. Planning loads this module, and so pandas is not at hand.
    return value != value or value == ""


def _predictor_name(column: str) -> str:
    """Put one of simreader's predictors into words. A user's own column keeps its name."""
    predictor, lag = LaggedTerm.from_column(column)
    plain_predictors = [*_PREDICTOR_NAMES, *MEASURES]
    adaptive_predictors = [f"adaptive_{plain}" for plain in plain_predictors]
    if predictor not in plain_predictors + adaptive_predictors:
        return column
    name = _PREDICTOR_NAMES.get(predictor, predictor.replace("_", " "))
    if lag:
        name += f", {counted(lag, 'word')} back"
    return name


def capitalised(text: str) -> str:
    """Capitalise the first letter. Unlike `str.capitalize`, this leaves the others alone."""
    return text[:1].upper() + text[1:]


def language_name(code: str) -> str:
    """Return a language's English name, or the code itself if it is not a known one."""
    return Locale("en").languages.get(code, code)


def model_labels(models: Sequence[ModelEntry]) -> dict[ModelEntry, str]:
    """Return each model's value in the column `label`, which its other seeds share.

    That is its group's name, followed by whatever varies in the group, as in `grid lstm 64`.
    """
    varying_columns = _varying_columns(models)
    labels = {}
    for model in models:
        values = [str(getattr(model, column)) for column in varying_columns[model.group]]
        labels[model] = " ".join([model.group, *values])
    return labels


def _varying_columns(models: Iterable[ModelEntry]) -> dict[str, list[str]]:
    """Return for each group the columns that tell its models apart, but for their seeds."""
    models_by_group = defaultdict(list)
    for model in models:
        models_by_group[model.group].append(model)
    varying_columns: dict[str, list[str]] = {}
    for group, members in models_by_group.items():
        varying_columns[group] = []
        for column in ("corpus", "architecture", "size"):
            if len({getattr(model, column) for model in members}) > 1:
                varying_columns[group].append(column)
    return varying_columns


def look_of(study: Study, models: Sequence[ModelEntry], overrides: Figures | None = None) -> Look:
    """Return the look of figures and sentences about these models.

    `overrides` are one experiment's settings, which are laid over the study's, label by label.
    """
    layers = [study.figures, overrides] if overrides else [study.figures]
    labels = {}
    order = {}
    colours = {}
    sizes_and_font: dict[str, Any] = {}
    for layer in layers:
        for text, label in layer.labels.items():
            labels[text.casefold()] = label
        for column, values in layer.order.items():
            order[column.casefold()] = tuple(value.casefold() for value in values)
        for text, colour in layer.colours.items():
            colours[text.casefold()] = colour
        sizes_and_font |= layer.model_dump(
            include={"width", "height", "font", "font_size"}, exclude_unset=True
        )

    # A model's name can contain its corpus's, so the corpora are named first.
    corpus_look = Look(names=_corpus_names(study, models), labels=tuple(sorted(labels.items())))
    return Look(
        names=corpus_look.names + _model_names(corpus_look, models),
        labels=corpus_look.labels,
        order=tuple(sorted(order.items())),
        colours=tuple(sorted(colours.items())),
        **sizes_and_font,
    )


def _corpus_names(study: Study, models: Sequence[ModelEntry]) -> tuple[tuple[str, str, str], ...]:
    """Return the entries of `Look.names` that describe corpora by their languages."""
    descriptions = {}
    for model in models:
        if model.stage_corpora:
            stages = [_describe_corpus(study, study.corpora[name]) for name in model.stage_corpora]
            descriptions[model.corpus] = ", then ".join(stages)

    # A corpus keeps its name in all experiments, also in those without the one that is like it.
    in_study = {
        name: _describe_corpus(study, study.corpora[name])
        for group in study.models.values()
        for name in getattr(group, "corpus", ())
    }
    uses = Counter((in_study | descriptions).values())
    names = []
    for corpus, description in descriptions.items():
        is_ambiguous = uses[description] > 1
        if is_ambiguous and corpus.casefold() != description.casefold():
            description += f" ({corpus})"
        names.append(("corpus", corpus, description))
        names.append((_READERS_OF_CORPUS, corpus, f"models trained on {description}"))

    # A model from another tool has its group's name in the place of a corpus.
    are_all_corpora = all(model.corpus in descriptions for model in models)
    names.append((_COLUMN_HEADING, "corpus", "Training text" if are_all_corpora else "Model"))
    return tuple(names)


def _describe_corpus(study: Study, corpus: Corpus) -> str:
    """Return words such as `Dutch`, or `75% Dutch and 25% English`."""
    # The order of a mix's keys means nothing, so it must not change a name.
    texts = corpus.order or sorted(corpus.mix, key=lambda text: (-corpus.mix[text], text))
    names = {text: language_name(study.texts[text].language) for text in texts}
    if len(names) == 1:
        return names[texts[0]]
    if len(set(names.values())) < len(names):
        # Two texts are in one language, so only the study's own names tell them apart.
        names = {text: text for text in names}

    total = sum(corpus.mix.values())
    shares = [f"{100 * corpus.mix[text] / total:.3g}% {name}" for text, name in names.items()]
    if corpus.batches == "overlapping":
        return ", then also ".join(shares)
    if corpus.order and corpus.batches == "in_turn":
        return ", then ".join(shares)
    return listed(shares)


def _model_names(look: Look, models: Sequence[ModelEntry]) -> tuple[tuple[str, str, str], ...]:
    """Return the entries of `Look.names` for the columns `label` and `model`."""
    varying_columns = _varying_columns(models)
    has_several_groups = len(varying_columns) > 1
    labels = model_labels(models)
    seed_counts = Counter(labels.values())
    names = []
    for model, label in labels.items():
        columns = varying_columns[model.group]
        parts = [look.phrase(getattr(model, column), column) for column in columns]
        if has_several_groups or not parts:
            parts.insert(0, look.name(model.group, "group"))
        name = look.study_label(label) or ", ".join(parts)
        names.append(("label", label, name))
        if seed_counts[label] > 1:
            name += f", seed {model.seed}"
        names.append(("model", model.name, name))
    return tuple(dict.fromkeys(names))
