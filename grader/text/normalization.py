"""One form for text that differs only in how it was typed: markup, Unicode, spacing, wraps, bullets, numbering."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_lowercase

import regex

from grader.schema import MAX_ANSWER_CHARS, Span
from grader.text.markup import Rewording, formulae_as_typed, markup_as_typed

_PIECE = regex.compile(
    r"""(?P<nothing>(?<=\p{L}-)[ ]*\r?\n\s*(?=\p{L}) | \p{Cf}+  # a wrap after a hyphen; zero-width marks
      | \u0640+\p{M}*)  # the stroke that stretches an Arabic word
    | (?P<space>[\s\p{Cc}\p{Cs}]+) | (?P<raised>[⁰¹²³⁴-⁹⁺⁻ⁿ]+) | (?P<ascii>[!-~]+(?:[ ][!-~]+)*(?!\p{M}))
    | \P{M}\p{M}* | \p{M}+""",
    regex.VERBOSE,
)
_KEYBOARD = str.maketrans("‐‒–―−‘’ʼ“”⁄∕⋅", "-----'''\"\"//·") | {ord("—"): " - "}
_SUBSCRIPT_SIGN = re.compile(r"_(?:(?<=\b[^\W\d_]_)(?=[^\W_]{1,3}\b)|(?:(?<=[A-Z]_)|(?<=[A-Z][a-z]_))(?=\d))")
"""As in v_0, V_max and CO_2, but not in snake_case."""
_KEYBOARD |= str.maketrans("،؛؟٫٬٪۔।॥־״׳", ",;?.,%...-\"'") | {ord("。"): ". ", ord("、"): ", "}
_KEYBOARD |= {code: str(unicodedata.decimal(chr(code))) for code in range(0x660, 0x1100) if chr(code).isdecimal()}
_VOWEL_POINTS = regex.compile(r"(?<=[\p{Arabic}\p{Hebrew}])\p{Mn}+")
_PLAIN_PROSE = re.compile(r"[A-Za-z',]++(?:(?:(?<=[a-z]{3})(?<!ii)\.)? [A-Za-z',]++)*+\.?")
"""Words, single spaces and full stops that close no label, as most answers are. Nothing here would change it."""
_PLACES = list(pairwise(range(MAX_ANSWER_CHARS + 1)))
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_NUMBERING = re.compile(
    rf"""(?<!\S)(?P<style>\(|(?i:q|question|answer|step|part)\s?)?(?P<label>\d{{1,2}}|{"|".join(_ROMAN)}|[a-hA-H])
    (?P<close>\.?\)|\.|(?(style):|$))(?:\s(?=\S)|(?=[A-Za-z]{{2}}))""",
    re.VERBOSE,
)
# A dash before a number or a lone letter may be a minus, and a star after one a product.
_BULLET = re.compile(
    r"(?<!\S)(?:[•◦▪‣●]\s?|(?:-+|(?<![\d)]\s)(?<!\b\w\s)\*)\s(?=[^\W\d_]{2}|[AIa]\s\w\w))|^[-*]\s(?=\D)"
)


@dataclass(frozen=True)
class Normalized:
    text: str
    sources: list[Span]
    """Where each character was typed."""

    def typed(self, span: Span) -> Span:
        return self.sources[span[0]][0], self.sources[span[1] - 1][1]

    def reworded(self, rewordings: Iterable[Rewording]) -> "Normalized":
        """Each character of a rewording comes from the whole of its stretch. They are in order."""
        text, sources, done = "", list[Span](), 0
        for start, end, wording in rewordings:
            text += self.text[done:start] + wording
            sources += self.sources[done:start] + [self.typed((start, end))] * len(wording)
            done = end
        return Normalized(text + self.text[done:], sources + self.sources[done:]) if done else self

    def without_labels(self, labels: Collection[Span]) -> "Normalized":
        """An item that a label followed is ended with a full stop, unless it has punctuation of its own."""
        characters, sources, done = list[str](), list[Span](), 0
        for start, end in sorted(labels):
            characters += self.text[done:start]
            sources += self.sources[done:start]
            if len(characters) > 1 and characters[-2] not in ".,;:!?":
                characters.insert(-1, ".")
                sources.insert(-1, sources[-1])
            done = end
        return Normalized("".join(characters) + self.text[done:], sources + self.sources[done:]) if done else self


def _as_it_is(text: str) -> Normalized:
    return Normalized(text, [*_PLACES[: len(text)], *pairwise(range(len(_PLACES), len(text) + 1))])


def unformatted(text: str) -> Normalized:
    """A teacher's text as a student would type it. Only its markup changes."""
    return _as_it_is(text).reworded(markup_as_typed(text))


def normalize(text: str) -> Normalized:
    """For a teacher's text, which may have markup."""
    return _as_it_is(text) if _PLAIN_PROSE.fullmatch(text) else _normalize(unformatted(text))


def _normalize(typed: Normalized) -> Normalized:
    """NFKC, except that a superscript keeps its meaning; an English keyboard's digits and marks; single spaces."""
    characters, sources = list[str](), list[Span]()
    for piece in _PIECE.finditer(typed.text):
        if piece["ascii"]:
            characters.append(piece[0])
            sources += typed.sources[slice(*piece.span())]
        elif not piece["nothing"]:
            form = " " if piece["space"] else unicodedata.normalize("NFKC", piece[0]).translate(_KEYBOARD)
            for character in "^" + form if piece["raised"] else _VOWEL_POINTS.sub("", form):
                if character != " " or (characters and characters[-1] != " "):
                    characters.append(character)
                    sources.append(typed.typed(piece.span()))
    text = "".join(characters).rstrip()
    signs = (Rewording(*sign.span(), "") for sign in _SUBSCRIPT_SIGN.finditer(text))
    return Normalized(text, sources[: len(text)]).reworded(signs)


def normalize_answer(typed: str, meaningful: Collection[str] = ()) -> Normalized:
    """TeX is its only markup, and bullets and numbering are dropped.

    `meaningful` words, as in "46. There are 23 pairs", are not taken for numbering.
    """
    if _PLAIN_PROSE.fullmatch(typed):
        return _as_it_is(typed)
    whole = _normalize(_as_it_is(typed).reworded(formulae_as_typed(typed)))
    whole = whole.without_labels(list(_numbering(whole, typed, meaningful)))
    return whole.without_labels([bullet.span() for bullet in _BULLET.finditer(whole.text)])


def _numbering(whole: Normalized, typed: str, meaningful: Collection[str]) -> Iterator[Span]:
    """A label that opens the text, and labels that count on from it or from the start of a sentence."""

    def opens(label: re.Match[str]) -> bool:
        start = label.start()
        return not start or whole.text[start - 2] in ".:;!?" or "\n" in typed[slice(*whole.sources[start - 1])]

    def could_be_content(label: re.Match[str]) -> bool:
        return label["label"] in meaningful and (label["close"] == "." or label["label"].isupper())

    labels = list(_NUMBERING.finditer(whole.text))
    while labels:
        run = [labels.pop(0)]
        if not opens(run[0]) or (run[0].start() and run[0]["label"] not in ("1", "a", "A", "i")):
            continue
        while following := [label for label in labels if _follows(run[-1], label)]:
            label = min(following, key=lambda label: not opens(label))
            if could_be_content(label) and not opens(label) and not run[1:] and len(labels) == 1:
                break
            run.append(label)
            del labels[: labels.index(label) + 1]
        initial = run[0]["label"].isupper() and run[0]["close"] == "."  # as in "E. coli"
        if len(run) > 1 or not (run[0].start() or initial or could_be_content(run[0])):
            yield from (label.span() for label in run if not (label["label"].isupper() and could_be_content(label)))


def _follows(first: re.Match[str], second: re.Match[str]) -> bool:
    if first.group("style", "close") != second.group("style", "close"):
        return False
    ours, theirs = first["label"].lower(), second["label"].lower()
    if ours.isdigit():
        return theirs == str(int(ours) + 1)
    series = _ROMAN if ours in _ROMAN else list(ascii_lowercase)
    return [theirs] == series[series.index(ours) + 1 :][:1]
