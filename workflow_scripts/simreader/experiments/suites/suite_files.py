"""Test suites from a study's files and archives, in whichever format each one has."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from simreader.core import SimreaderError
from simreader.core.files import encoding_error
from simreader.core.limits import check_sentence_length
from simreader.core.specs import InputFile
from simreader.corpora.formats.archives import Member, unpack_members

from .minimal_pairs import (
    GOOD,
    read_json_pairs,
    read_plain_pairs,
    read_table_pairs,
    suites_of_pairs,
)
from .suite import Suite, sentence_of
from .syntaxgym import read_syntaxgym_suite


def read_suites(
    files: Iterable[InputFile], most_items: int | None, first_line: str | None = None
) -> list[Suite]:
    """Check every suite in these files and archives, and return each with its first items.

    `first_line` is the study's key of that name, for pairs that come as plain lines.
    """
    suites: dict[str, Suite] = {}
    for member in _members_of(files):
        with _explaining_faults_in(member.name):
            text = member.stream.read().decode("utf-8-sig")
            for suite in _parse_suites(member.name, text, first_line):
                _check_suite(member.name, suite)
                if suite.name in suites:
                    raise ValueError(f"there is already a suite called '{suite.name}'")
                first_items = dict(islice(suite.items.items(), most_items))
                suites[suite.name] = replace(suite, items=first_items)
    return list(suites.values())


def _members_of(files: Iterable[InputFile]) -> Iterator[Member]:
    for file in files:
        yield from unpack_members(Path(file.path))


@contextmanager
def _explaining_faults_in(file_name: str) -> Iterator[None]:
    """Turn the errors that a faulty file causes into messages that name it."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise encoding_error(file_name) from error
    except KeyError as error:
        message = f"{file_name}: {error} is missing. Is it SyntaxGym's or BLiMP's?"
        raise SimreaderError(message) from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise SimreaderError(f"{file_name} cannot be read as a test suite: {error}") from error


def _parse_suites(file_name: str, text: str, first_line: str | None) -> list[Suite]:
    """Tell a file's format from its first line that is not blank, and return its suites."""
    head = next((line.strip() for line in text.splitlines() if line.strip()), "")
    if head.startswith(("{", "[")) and f'"{GOOD}"' not in head:
        return [read_syntaxgym_suite(text)]
    if GOOD not in head.lower():
        pairs = read_plain_pairs(text, first_line)
    elif head.startswith("{"):
        pairs = read_json_pairs(text)
    else:
        pairs = read_table_pairs(text, file_name)
    return suites_of_pairs(pairs, file_name)


def _check_suite(file_name: str, suite: Suite) -> None:
    """Refuse an empty suite, too long a sentence, or an item that lacks a predicted region."""
    if not suite.items or not suite.predictions:
        raise ValueError("it has no items or no predictions")
    for item, conditions in suite.items.items():
        zeros = {}
        for condition, regions in conditions.items():
            check_sentence_length(sentence_of(regions), f"{file_name}, item {item}")
            zeros[condition] = dict.fromkeys(regions, 0.0)
        try:
            for prediction in suite.predictions:
                prediction.holds(zeros)
        except KeyError as error:
            raise ValueError(f"item {item} lacks the condition or region {error}") from error
