"""The sets of sentences on which a primed model is tested, and the unit of their scores."""

SHARED_WORDS = "shared words"  # the primes, rewritten in another structure
SHARED_SYNTAX = "shared syntax"  # new sentences in the primed structure
NEITHER = "neither"  # new sentences in another structure
TARGET_SYNTAX = "target syntax"  # sentences of the targets' language in the primed structure
TARGET_NEITHER = "target neither"  # sentences of the targets' language in another structure

TESTS_IN_PRIMES_LANGUAGE = (SHARED_WORDS, SHARED_SYNTAX, NEITHER)

# The sentences that are `neither` after one structure's primes are `shared syntax` after
# another's. So each of these tests is the control for the test that it maps to.
CONTROL_FOR = {NEITHER: SHARED_SYNTAX, TARGET_NEITHER: TARGET_SYNTAX}

ADAPTATION_COLUMNS = ("before", "after", "gain", "adaptation")  # of the table behind the matrix

# Each figure finds its points in the table of estimates under one of these questions.
CHANGE_POINTS = "The change from rate 0 in each test"
PRIMING_POINTS = "Priming at each rate"
MATRIX_POINTS = "The adaptation effect, by adapted and tested structure"


def averaged_over(measure: str) -> str:
    """Return what a measure is a mean over. Only surprisal has a value for each token."""
    return "token" if measure == "surprisal" else "word"
