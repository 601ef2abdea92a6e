"""Between a key term and its place in a teacher's text, which may have markup."""

import re
from collections.abc import Iterable
from functools import lru_cache

from grader.schema import Span
from grader.text.markup import cut
from grader.text.normalization import normalize, unformatted


@lru_cache(maxsize=1000)
def term_at(text: str, span: Span) -> str:
    """As a result's `missing_terms` has it."""
    return unformatted(cut(text, span)).text.lower()


def find_terms(terms: Iterable[str], text: str) -> list[Span]:
    """As whole words, in any letter case and markup."""
    wanted = sorted(filter(None, (normalize(term).text for term in terms)), key=len, reverse=True)
    if not wanted:
        return []
    read = normalize(text)
    found = re.finditer(rf"(?<!\w)(?:{'|'.join(map(re.escape, wanted))})(?!\w)", read.text, re.IGNORECASE)
    return [read.typed(match.span()) for match in found]
