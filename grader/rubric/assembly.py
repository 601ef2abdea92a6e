"""Builds a rubric from the tagged stretches of a question and its model answer."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from grader.languages import ENGLISH
from grader.rubric.spans import mend_spans
from grader.rubric.tagger import Tagged
from grader.schema import MAX_KEY_POINTS, Group, KeyPoint, Part, Rubric, Span
from grader.text.normalization import normalize
from grader.text.numerals import words_for_one
from grader.text.quantities import find_quantities
from grader.text.wordlists import fold
from grader.text.words import content_stems, split_words

_MOST_LISTED = 10
"""Wordings, rejected statements or exact terms on one point."""
_CUES = content_stems(split_words("accept allow reject not don't credit mark point following max owtte"))
"""Alone, these only introduce another part."""
_ASIDE = re.compile(r"[^\s.,;:!?()\[\]/*•–—-](?:[^.;!?()\[\]\n]|[.!?](?=\w)|\n(?=[a-z])|(?<=\b\w\.\w)\.)*")


@dataclass
class _Draft:
    """A key point, as it is gathered."""

    span: Span
    text: str
    group: int | None
    weight: float = 1
    wordings: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    exact: list[str] = field(default_factory=list)


def assemble(
    question: str, answer: str, tagged: Sequence[Tagged], reference: int, unsure: bool, language: str = ENGLISH
) -> Rubric:
    stated = mend_spans(answer, [each for each in tagged if not each.in_question])
    if not any(each.role[0] in "pog" for each in stated):
        stated, unsure = [Tagged("p", (0, len(answer)), False)], True
    drafts, parts = _points(answer, stated)
    if len(drafts) > MAX_KEY_POINTS:
        parts = [part for part in parts if (part.point or 0) < MAX_KEY_POINTS]
        drafts, unsure = drafts[:MAX_KEY_POINTS], True
    parts += _rejections(answer, stated, drafts, language)
    _weigh(answer, stated, drafts, language)
    asked = [
        count
        for each in tagged
        if each.in_question and each.role == "n" and (count := _count(question, each.span, language))
    ]
    groups = _groups(answer, stated, drafts, asked, language)
    roles = {each.role for each in tagged}
    points = [
        KeyPoint(
            text=draft.text,
            weight=draft.weight,
            group=groups[draft.group].id if draft.group in groups else None,
            wordings=draft.wordings,
            rejected=draft.rejected,
            exact=draft.exact,
            units_required="u" in roles
            and any(each.unit for each in find_quantities(normalize(draft.text).text, language)),
        )
        for draft in drafts
    ]
    used = [(part.start, part.end) for part in parts] + [each.span for each in stated if each.role[0] in "lnmsuax"]
    return Rubric(
        key_points=points,
        groups=list(groups.values()),
        ordered="s" in roles and len(points) > 1 and not groups,
        all_or_nothing="a" in roles,
        reference=reference,
        parts=sorted([*parts, *_asides(answer, used, language)], key=lambda part: part.start),
        unsure=unsure,
    )


def _text(source: str, span: Span) -> str:
    """On one line."""
    return " ".join(re.sub(r"(?<=\w-)\r?\n", "", source[slice(*span)]).split())


def _points(answer: str, stated: Sequence[Tagged]) -> tuple[list[_Draft], list[Part]]:
    drafts, parts = list[_Draft](), list[Part]()
    lead, group = "", 0
    spare = len(answer) // 2 + 250  # characters that repeated leads may add, so that any rubric stays within the limit
    for role, span, _ in stated:
        text = _text(answer, span)
        if role.endswith("+") and lead and (spare := spare - len(lead) - 1) >= 0:
            text = f"{lead} {text}"
        if role == "l":
            lead = text
        elif role[0] in "pog":
            group += role[0] == "g" and any(draft.group is not None for draft in drafts)
            drafts.append(_Draft(span, text, None if role[0] == "p" else group))
            parts.append(Part(start=span[0], end=span[1], role="point", text=text, point=len(drafts) - 1))
        elif role[0] == "w" and drafts and len(drafts[-1].wordings) < _MOST_LISTED:
            drafts[-1].wordings.append(text)
            parts.append(Part(start=span[0], end=span[1], role="wording", text=text, point=len(drafts) - 1))
    return drafts, parts


def _rejections(answer: str, stated: Sequence[Tagged], drafts: Sequence[_Draft], language: str) -> Iterator[Part]:
    """Each goes, as does an exact term, to the point that it shares most words with, or else to the one before it."""
    stems = [content_stems(split_words(draft.text, language)) for draft in drafts]
    for role, span, _ in stated:
        if role in "rx":
            text = _text(answer, span)
            own = content_stems(split_words(text, language))
            before = max(0, sum(draft.span[0] < span[0] for draft in drafts) - 1)
            place = max(range(len(drafts)), key=lambda place: (len(own & stems[place]), place == before))
            if role == "r" and len(drafts[place].rejected) < _MOST_LISTED:
                drafts[place].rejected.append(text)
                yield Part(start=span[0], end=span[1], role="rejected", text=text, point=place)
            elif role == "x" and own & stems[place] and len(text) <= 100:
                drafts[place].exact = [text]


def _number(source: str, span: Span, language: str) -> float | None:
    text = normalize(source[slice(*span)]).text.lower()
    one = text in ("a", "an", "single") if language == ENGLISH else fold(text, language) in words_for_one(language)
    return 1.0 if one else next((each.number for each in find_quantities(text, language)), None)


def _count(source: str, span: Span, language: str) -> int:
    return max(0, int(min(_number(source, span, language) or 0, MAX_KEY_POINTS)))


def _weigh(answer: str, stated: Sequence[Tagged], drafts: Sequence[_Draft], language: str) -> None:
    """Marks stand after their points, unless the first comes before any point: "1 mark for". Points share them."""
    marks = [
        (span[0], value)
        for role, span, _ in stated
        if role == "m" and 0 < (value := _number(answer, span, language) or 0) <= 100
    ]
    if len({value for _, value in marks}) == 1 and len(marks) in (1, len(drafts)):
        return
    places = [place for place, _ in marks]
    leading = bool(marks) and places[0] < drafts[0].span[0]
    bounds = pairwise([*places, len(answer)] if leading else [-1, *places])
    for (low, high), (_, value) in zip(bounds, marks, strict=True):
        owners = [draft for draft in drafts if low < draft.span[0] < high]
        each = re.search(r"\beach\b|\bper\b", answer[low if leading else high :][:20])
        for draft in owners:
            draft.weight = round(value / (1 if each or draft.group is not None else len(owners)), 4) or value


def _groups(
    answer: str, stated: Sequence[Tagged], drafts: list[_Draft], asked: Sequence[int], language: str
) -> dict[int, Group]:
    """A list takes the count that stands nearest before it, or after it, or its turn among the question's."""
    counts = [(span[0], count) for role, span, _ in stated if role == "n" and (count := _count(answer, span, language))]
    if all(draft.group is None for draft in drafts):
        # More points than were asked for can only be a choice.
        limit = counts[0][1] if len(counts) == 1 else asked[0] + 1 if len(asked) == 1 and not counts else len(drafts)
        after = [draft for draft in drafts if counts and draft.span[0] > counts[0][0]] or drafts
        for draft in after if len(after) > limit else ():
            draft.group = 0
    sizes = Counter(draft.group for draft in drafts if draft.group is not None)
    groups, done = {}, -1
    for turn, (number, size) in enumerate(sizes.items()):
        members = [draft for draft in drafts if draft.group == number]
        before = [count for place, count in counts if done < place < members[0].span[0]]
        done = members[-1].span[0]
        later = [count for place, count in counts if place > members[0].span[0] and turn == len(sizes) - 1]
        from_question = asked[-len(sizes) :][min(turn, len(asked) - 1) :]
        needed = next(iter([*before[-1:], *later, *from_question]), 1)
        if needed < size:
            groups[number] = Group(id="any" if len(sizes) == 1 else f"any-{turn + 1}", needed=needed)
    return groups


def _asides(answer: str, used: Sequence[Span], language: str) -> Iterator[Part]:
    """What is left, sentence by sentence, less mere linking words."""
    edges = [0, *(edge for span in sorted(used) for edge in span), len(answer)]
    for low, high in zip(edges[::2], edges[1::2], strict=True):
        for match in _ASIDE.finditer(answer, low, high):
            span = match.start(), match.start() + len(match[0].rstrip(" ,:\r\n-/"))
            if content_stems(word for word in split_words(match[0], language) if len(word.text) > 2) - _CUES:
                yield Part(start=span[0], end=span[1], role="aside", text=_text(answer, span))
