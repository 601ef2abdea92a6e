"""Refusing a decision that was made on a page which no longer shows how things stand.

A form carries a stamp of what its page showed, in a hidden field whose name starts with `seen`. The rule takes its
lock and calls `check`. The refusal comes with the page as it is now, holding what was typed and a fresh stamp, so
sending it again is a decision on what is now shown.
"""

import hashlib

from lti_tool.errors import Refused


def stamp(*shown: object) -> str:
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:16]


def check(seen: object, current: object, message: str) -> None:
    """`message` says what changed. With `seen` None, the request claims to have seen nothing and is let through."""
    if seen is not None and seen != current:
        raise Refused(message, 409)
