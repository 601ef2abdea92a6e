"""The translations, as DOMAIN/LANGUAGE.po. They are compiled in memory, so there is no .mo file to go stale."""

import io
from collections.abc import Sequence
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from typing import Literal, get_args

from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

Domain = Literal["student", "staff"]
DOMAINS: tuple[Domain, ...] = get_args(Domain)
FOLDER = Path(__file__).parent


def path(domain: Domain, language: str) -> Path:
    return FOLDER / domain / f"{language}.po"


@cache
def languages(domain: Domain) -> tuple[str, ...]:
    return tuple(sorted(file.stem for file in (FOLDER / domain).glob("*.po")))


def read(domain: Domain, language: str) -> Catalog:
    with path(domain, language).open("rb") as file:
        return read_po(file, abort_invalid=True)


def forms(text: str | Sequence[str] | None) -> Sequence[str]:
    """Of a message's id or its translation: one, or one for each plural form."""
    return [text or ""] if text is None or isinstance(text, str) else text


@cache
def translations(language: str) -> NullTranslations:
    found = NullTranslations()
    for catalogue in _all_of(language):
        compiled = io.BytesIO()
        write_mo(compiled, catalogue)
        found.add_fallback(GNUTranslations(io.BytesIO(compiled.getvalue())))
    return found


@cache
def for_scripts(language: str) -> dict[str, str]:
    """The translations that a page hands to `static/i18n.js`."""
    return {
        str(message.id): translations(language).gettext(str(message.id))
        for catalogue in _all_of(language)
        for message in catalogue
        if any(file.endswith(".js") for file, _ in message.locations)
    }


@cache
def _all_of(language: str) -> list[Catalog]:
    return [read(domain, language) for domain in DOMAINS if language in languages(domain)]
