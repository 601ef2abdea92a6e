"""A model answer is read without its markup, and what is read from it gets the markup back."""

from collections.abc import Iterator, Sequence

from grader.rubric.tagger import Tagged
from grader.schema import Part, Rubric, Span
from grader.text.markup import cut
from grader.text.normalization import Normalized, unformatted


def readable(source: str) -> Normalized:
    """Without its markup, or line breaks within code, where they start no new item. Markup alone stays as it is."""
    answer = unformatted(source)
    if not answer.text.strip():
        return Normalized(source, [(0, len(source))] * len(source))
    widths = (end - start for start, end in answer.sources)
    text = "".join(" " if sign == "\n" and width > 1 else sign for sign, width in zip(answer.text, widths, strict=True))
    return Normalized(text, answer.sources)


def keep_markup_whole(tagged: Sequence[Tagged], answer: Normalized) -> Iterator[Tagged]:
    """No stretch ends within a formula or code. One that has been swallowed by the stretch before it is dropped."""
    done = 0
    for each in tagged:
        if each.in_question:
            yield each
            continue
        start, end = _whole(answer, each.span)
        while start < end and (start < done or answer.text[start].isspace()):
            start += 1
        if start < end:
            yield each._replace(span=(start, end))
            done = end


def _whole(answer: Normalized, span: Span) -> Span:
    sources = answer.sources
    start, end = span
    return sources.index(sources[start]), len(sources) - sources[::-1].index(sources[end - 1])


def restore_markup(rubric: Rubric, answer: Normalized, source: str) -> Rubric:
    """`rubric` was read from `answer`, which is `source` without its markup."""
    if answer.text == source:
        return rubric
    parts = [_restored(part, answer, source) for part in rubric.parts]
    texts = {old.text: new.text for old, new in zip(rubric.parts, parts, strict=True)}
    points = [
        point.model_copy(
            update={
                "text": texts[point.text],
                "wordings": [texts[each] for each in point.wordings],
                "rejected": [texts[each] for each in point.rejected],
            }
        )
        for point in rubric.key_points
    ]
    return rubric.model_copy(update={"key_points": points, "parts": parts})


def _restored(part: Part, answer: Normalized, source: str) -> Part:
    """A subject that it took from earlier in the sentence is found there again."""
    start, end = answer.typed((part.start, part.end))
    own = " ".join(answer.text[part.start : part.end].split())
    text = part.text
    if text.endswith(own):
        lead = text.removesuffix(own).strip()
        if lead and (place := answer.text.rfind(lead, 0, part.start)) >= 0:
            lead = cut(source, answer.typed((place, place + len(lead))))
        text = f"{lead} {cut(source, (start, end))}".strip()
    return part.model_copy(
        update={"start": start, "end": end, "text": text if "```" in text else " ".join(text.split())}
    )
