"""Tokenised text is joined up again, and text as people write it stays as it is."""

import pytest

from simreader.corpora.untokenise import untokenise

WRITTEN = {
    "Who did n't see the cats ?": "Who didn't see the cats?",
    "I 'm sure ( or was ) that John 's dog ca n't .": "I'm sure (or was) that John's dog can't.",
    'He said " no " , and then " yes . "': 'He said "no", and then "yes."',
    '"Stop , " he said': '"Stop," he said',
    "`` A well @-@ known -LRB- old -RRB- trick ''": '"A well-known (old) trick"',
    "the dogs ' bowls are ' empty '": "the dogs' bowls are 'empty'",
    "l' homme qu' il voit": "l'homme qu'il voit",
    "¿ Quién es ?": "¿Quién es?",
}


@pytest.mark.parametrize(("tokenised", "written"), WRITTEN.items())
def test_punctuation_and_clitics_join_their_words(tokenised, written):
    assert untokenise(tokenised) == written
    assert untokenise(written) == written


@pytest.mark.parametrize(
    "text",
    [
        "Hij kwam 's ochtends en zag 'm in 't bos.",
        "Wait ... it fell - by .5 or 5 % :)",
        "She said 'no' and “yes” (twice).",
        "",
    ],
)
def test_written_text_stays(text):
    assert untokenise(text) == text
