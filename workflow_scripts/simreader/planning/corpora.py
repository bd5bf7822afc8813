"""Plans the jobs that prepare a study's texts and mix them into corpora."""

from dataclasses import replace

from simreader.config import schema
from simreader.core.model_specs import CorpusPart, CorpusSpec, TextSpec, Tokeniser
from simreader.core.specs import InputFile
from simreader.corpora.formats.detect import cleaning_level
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.cost import TOKENS_IN_A_SENTENCE, JobCost, preparation_cost
from simreader.planning.exposure import limiting_texts

_TRAINING_SHARE = 0.8  # of a text
_SUBWORDS_IN_A_WORD = 1.5
_LANGUAGES_WITH_DOTLESS_I = ("tr", "tur", "az", "aze")


class CorpusPlanner:
    """The planner adds all of a study's texts and corpora, and estimates their sizes."""

    def __init__(self, builder: PlanBuilder) -> None:
        self._builder = builder
        self._file = builder.file
        self._study = builder.study
        self._tokens: dict[TextSpec | CorpusSpec, float] = {}
        self._costs: dict[CorpusSpec, JobCost] = {}
        self._limiting_texts = limiting_texts(builder.study)
        builder.texts = {name: self._add_text(name) for name in builder.study.texts}
        # These are the corpora as a first stage of training reads them, by the study's names.
        self.corpora = {name: self.add_corpus(name) for name in builder.study.corpora}

    def tokens_in(self, corpus: CorpusSpec) -> float:
        """Return roughly how many tokens the training part of a planned corpus will have."""
        return self._tokens[corpus]

    def texts_in(self, name: str) -> tuple[tuple[str, str], ...]:
        """Return the name and the language of each text in one of the study's corpora."""
        text_names = sorted(self._study.corpora[name].mix)
        return tuple((text_name, self._study.texts[text_name].language) for text_name in text_names)

    def add_corpus(self, name: str, start: PlannedModel | None = None) -> CorpusSpec:
        """Plan one of the study's corpora. If it is for a later stage, `start` is the model."""
        settings = self._study.corpora[name]
        self._check_mix(name)
        parts = self._parts(settings)
        limits = [self._builder.texts[text_name] for text_name in self._limiting_texts[name]]
        is_multilingual = len({part.language for part in parts}) > 1
        corpus = CorpusSpec(
            parts=parts,
            presentation=settings.batches if settings.is_ordered else "shuffled",
            unit=settings.shares,
            seed=settings.seed,
            fraction=settings.fraction or 1.0,
            augment=settings.augment,
            no_larger_than=tuple(sorted({str(text.folder) for text in limits})),
            size=settings.size,
            subwords=all(self._study.texts[text_name].subwords for text_name in settings.mix),
            inherits=_vocabulary_folder(start) if start else None,
            separate=settings.entries == "separate" and is_multilingual,
        )
        if start and (corpus.separate or start.needs_language):
            raise self._file.error(
                ("corpora", name), "`entries: separate` cannot be used in training by stages"
            )
        text_tokens = [self._tokens[self._builder.texts[text]] for text in sorted(settings.mix)]
        limit_tokens = [self._tokens[text] for text in limits]
        self._tokens[corpus] = _estimate_tokens(corpus, text_tokens, limit_tokens)
        self._costs[corpus] = preparation_cost(sum(text_tokens) + self._tokens[corpus])
        return self._builder.add(corpus, self._costs[corpus])

    def add_draw(self, name: str, corpus: CorpusSpec, seed: int) -> CorpusSpec:
        """Plan the sample of a corpus that a model of this seed reads. All have one vocabulary."""
        draw = replace(corpus, draw=seed) if self._study.corpora[name].resample else corpus
        return self._builder.add(draw, self._costs[corpus])

    def _add_text(self, name: str) -> TextSpec:
        settings = self._study.texts[name]
        files, available_tokens = self._find_sources(name)
        base_language = settings.language.partition("-")[0]
        is_turkish = settings.lowercase and base_language in _LANGUAGES_WITH_DOTLESS_I
        # Generated sentences come in random order as it is.
        is_generated = all(file.format == "generated" for file in files)
        text = TextSpec(
            language=settings.language,
            sources=files,
            sentences=settings.sentences,
            max_sentence_tokens=settings.max_sentence_tokens,
            min_article_words=settings.min_article_words,
            tokeniser=Tokeniser(lowercase=settings.lowercase, turkish=is_turkish),
            seed=settings.seed,
            notes=self._builder.notes_of(files),
            is_sample=bool(settings.sentences) and settings.take == "sample" and not is_generated,
        )
        tokens = available_tokens
        if settings.sentences:
            tokens = min(tokens, settings.sentences * TOKENS_IN_A_SENTENCE)
        self._tokens[text] = _TRAINING_SHARE * tokens
        cost = preparation_cost(tokens)
        if text.is_sample:
            # A sample keeps only a part, but has to read everything.
            cost = replace(cost, seconds=preparation_cost(available_tokens).seconds)
        return self._builder.add(text, cost)

    def _find_sources(self, name: str) -> tuple[tuple[InputFile, ...], float]:
        """Return the files of a text's sources, and roughly how many tokens they hold."""
        files = []
        tokens = 0.0
        for index, source in enumerate(self._study.texts[name].sources):
            key = ("texts", name, "sources", index)
            source_files = self._builder.find_source(key, source.path, "text", source.format)
            tokens += source_files.tokens
            for file in source_files.files:
                with_encoding = replace(file, encoding=source.encoding)
                files.append(replace(with_encoding, cleaning=cleaning_level(with_encoding)))
        return tuple(files), tokens

    def _check_mix(self, name: str) -> None:
        """Refuse a corpus whose texts are missing, or are not tokenised alike."""
        key = ("corpora", name, "mix")
        text_names = self._study.corpora[name].mix
        for text_name in text_names:
            self._file.require((*key, text_name), text_name, self._study.texts, "text")
        texts = [self._study.texts[text_name] for text_name in text_names]
        if len({(text.lowercase, text.subwords) for text in texts}) > 1:
            raise self._file.error(
                key, "the texts of one corpus must agree on `lowercase` and `subwords`"
            )

    def _parts(self, settings: schema.Corpus) -> tuple[CorpusPart, ...]:
        total_share = sum(settings.mix.values())
        parts = []
        for text_name in settings.order or settings.mix:
            text = self._study.texts[text_name]
            part = CorpusPart(
                text=str(self._builder.texts[text_name].folder),
                language=text.language,
                share=round(settings.mix[text_name] / total_share, 9),
                vocabulary=text.vocabulary,
                extra_words=tuple(sorted(set(text.extra_words))),
                min_count=text.min_count,
            )
            parts.append(part)
        if not settings.is_ordered:
            # The order in which `mix` happens to list the texts must not change the hash.
            parts.sort(key=lambda part: (-part.share, part.text))
        return tuple(parts)


def _vocabulary_folder(model: PlannedModel) -> str:
    """Return the folder with the words that a stage after this model must go on knowing."""
    # All the models of one corpus have its vocabulary, so their next stages can share a corpus.
    if model.corpus:
        return str(model.corpus.folder)
    return str(model.spec.folder)


def _estimate_tokens(
    corpus: CorpusSpec, text_tokens: list[float], limit_tokens: list[float]
) -> float:
    """Estimate a corpus's size from those of its own texts and of the texts that limit it."""
    tokens: float
    if corpus.size is None:
        mean_tokens = sum(text_tokens) / len(text_tokens)
        tokens = min([mean_tokens * corpus.fraction, *limit_tokens])
    elif corpus.unit == "sentences":
        tokens = corpus.size * TOKENS_IN_A_SENTENCE
    elif corpus.unit == "words" and corpus.subwords:
        tokens = corpus.size * _SUBWORDS_IN_A_WORD
    else:
        tokens = corpus.size
    return tokens * (1 + corpus.augment)
