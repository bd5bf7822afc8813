"""The keys that most studies need, with which the reference page begins.

Each key's example is taken from one study, which the tests plan.
"""

EXAMPLE_STUDY = """\
name: bilingual-readers

texts:
  en: {language: en, sources: [enwiki-sample], sentences: 48000, vocabulary: 6000, lowercase: true}
  nl: {language: nl, sources: [nlwiki-wikineural], vocabulary: 6000, lowercase: true}

corpora:
  monolingual: {mix: {en: 1}}
  bilingual: {mix: {nl: 0.75, en: 0.25}, order: [nl, en]}

architectures:
  small: {type: lstm, layers: 1, epochs: 3, learning_rate: 20}

models:
  readers: {corpus: [monolingual, bilingual], architecture: small, size: 64, seed: [1, 2, 3, 4, 5]}
  gpt: {huggingface: distilbert/distilgpt2}

experiments:
  cognates:
    type: contrast
    models: readers
    stimuli: cognates-en-2
    effect: control - cognate
    fit:
      formula: effect ~ corpus + (1 | item) + (1 | model)
  reading:
    type: reading_times
    models: [readers, gpt]
    times: ucl-eyetracking

figures:
  labels: {bilingual: Late learners}

compute:
  device: cpu
"""

# Each key is given by its place in that study.
COMMON_KEYS = {
    "name": "The report, figures and tables go to a folder of this name under `results/`.",
    "texts.en.language": "A text is a set of sentences in the one language that has this code.",
    "texts.en.sources": (
        "The sentences come from these files or folders of yours, or from these "
        "[sources that simreader can fetch](sources.md)."
    ),
    "texts.en.sentences": "A random sample of this many sentences is used. Without it, all are.",
    "texts.en.vocabulary": (
        "Models know this many of the most frequent words. By default, an item with an unknown "
        "word is left out."
    ),
    "texts.en.lowercase": "The text and your items are put in lower case.",
    "corpora.bilingual.mix": (
        "A corpus is a simulated reader's language experience, and has these shares of the texts."
    ),
    "corpora.bilingual.order": (
        "In each pass over the corpus, the texts come in this order. Without it, they are shuffled "
        "together."
    ),
    "architectures.small.type": "The network is an `lstm`, a `gru`, an `srn` or a `transformer`.",
    "architectures.small.layers": "The network has this many hidden layers.",
    "architectures.small.epochs": "Training makes this many passes over the corpus.",
    "architectures.small.learning_rate": (
        "This scales each step of learning. Lower it if the report says that a model diverged."
    ),
    "models.readers.corpus": "A group has models for each of these corpora.",
    "models.readers.architecture": "It has models for each of these architectures.",
    "models.readers.size": "Each layer has this many units. With a list, each size is trained.",
    "models.readers.seed": (
        "Each seed gives one more simulated participant in each cell of the design."
    ),
    "models.gpt.huggingface": "This group is one pretrained model, which needs no training.",
    "experiments.cognates.type": (
        "A `contrast` compares surprisal between conditions, and `reading_times` predicts people's "
        "times from it. [Study](#study) lists the other kinds."
    ),
    "experiments.cognates.models": "These groups of models take part in the experiment.",
    "experiments.cognates.stimuli": (
        "The items are in this bundled set, or in a file such as `items.csv`. It has the columns "
        "`item`, `condition` and `sentence`, with the measured words in square brackets."
    ),
    "experiments.cognates.effect": "The effect is this difference between conditions in surprisal.",
    "experiments.cognates.fit.formula": (
        "This lme4 formula is fitted. Without it, simreader makes one from the design."
    ),
    "experiments.reading.times": (
        "People's reading times come from this published data set, or from a table of yours."
    ),
    "figures.labels": "Figures show these labels in the place of the study's names.",
    "compute.device": "Models run on this device. Without it, they use a GPU if there is one.",
}
