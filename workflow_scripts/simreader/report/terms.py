"""Explains each technical term under the part of the page in which it first appears."""

import html
import re
import tomllib

from markupsafe import Markup

from simreader.core import Frozen
from simreader.corpora.registry import RESOURCES


class Term(Frozen):
    """A term has a pattern that finds it in a text, and a sentence that explains it."""

    name: str
    pattern: str
    meaning: str


class Glossary:
    """A glossary is shown the parts of one page in their order, and knows what it has explained."""

    def __init__(self) -> None:
        entries = tomllib.loads((RESOURCES / "report/terms.toml").read_text("utf-8"))
        self._terms = [Term(name=name, **entry) for name, entry in entries.items()]
        self._explained: set[Term] = set()
        self._explained_in_a_fold: set[Term] = set()

    def new_terms(self, markup: Markup, is_folded: bool = False) -> list[Term]:
        """Return the terms of a part that are new, in the order in which it has them.

        A reader may never open a folded part, so its terms are explained once more in the open.
        """
        text = html.unescape(re.sub(r"<[^>]*>", " ", str(markup).replace("<wbr>", "")))
        known = self._explained | self._explained_in_a_fold if is_folded else self._explained
        places = {}
        for term in self._terms:
            if term not in known and (match := re.search(rf"\b(?:{term.pattern})\b", text)):
                places[term] = match.start()
        (self._explained_in_a_fold if is_folded else self._explained).update(places)
        return sorted(places, key=lambda term: places[term])

    @property
    def used_terms(self) -> list[Term]:
        """Return all that have been explained so far, in alphabetical order."""
        terms = self._explained | self._explained_in_a_fold
        return sorted(terms, key=lambda term: term.name.strip("`<").casefold())
