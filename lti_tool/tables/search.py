"""Searching text without regard to case or accents, alike on SQLite and PostgreSQL."""

import re
import unicodedata
from typing import Any

from sqlalchemy import ColumnElement, Text, and_, or_
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from lti_tool.tables.base import sanitize_text

MAX_WORDS = 10
_ACCENTS = "[\u0300-\u036f]"
_STROKED, _PLAIN = "øØłŁđĐı", "oollddi"
"""Letters that Unicode does not split into a plain letter and an accent."""


def fold(text: str | None) -> str | None:
    if text is None or text.isascii():
        return text and text.lower()
    return re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text)).translate(str.maketrans(_STROKED, _PLAIN)).lower()


class Folded(FunctionElement[str]):
    """`fold` in SQL. SQLite calls the function above."""

    type = Text()
    inherit_cache = True


@compiles(Folded, "sqlite")
def _in_sqlite(element: Folded, compiler: SQLCompiler, **options: Any) -> str:
    return f"fold({compiler.process(element.clauses, **options)})"


@compiles(Folded, "postgresql")
def _in_postgresql(element: Folded, compiler: SQLCompiler, **options: Any) -> str:
    split = f"normalize({compiler.process(element.clauses, **options)}, NFKD)"
    return f"lower(translate(regexp_replace({split}, '{_ACCENTS}', '', 'g'), '{_STROKED}', '{_PLAIN}'))"


def words(search: str) -> list[str]:
    return (fold(sanitize_text(search)) or "").split()[:MAX_WORDS]


def matches(search: str, *columns: ColumnElement[Any]) -> ColumnElement[bool]:
    """Each word of `search` is in one of the columns."""
    found = (or_(*(Folded(each).contains(word, autoescape=True) for each in columns)) for word in words(search))
    return and_(True, *found)
