"""The published texts that stand in for a learner's textbooks are read as articles."""

from simreader.core.specs import InputFile
from simreader.corpora.formats.readers import read_passages


def read_articles(shared, pattern, format):
    path = next(shared.glob(f"data/{pattern}"))
    return list(read_passages(InputFile(identity="", path=str(path), format=format)))


def sentences_of(articles):
    return [sentence for article in articles for sentence in article.sentences]


def test_onestopenglish_keeps_an_articles_rewrites_together(shared):
    articles = read_articles(shared, "onestopenglish/*.zip", "onestop")
    assert len(articles) == 189
    assert not any(sentence.startswith("Intermediate") for sentence in sentences_of(articles))


def test_dream_loses_its_speaker_labels(shared):
    sentences = sentences_of(read_articles(shared, "dream/dev.json", "dream"))
    assert sentences[0] == "How long have you been teaching in this middle school?"
    assert not any(sentence.startswith(("M:", "W:", "F:")) for sentence in sentences)


def test_each_excerpt_of_clear_is_an_article(shared):
    excerpts = read_articles(shared, "clear/*.xlsx", "clear")
    assert len(excerpts) == 4724
    assert excerpts[0].sentences[0].startswith("When the young people returned")
