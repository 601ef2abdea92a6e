"""The tagger has seen little or nothing of most languages. Outside English it must be surer to set words aside or to
read a rule into them, and punctuation mends what it misses."""

from collections.abc import Iterator, Sequence

import regex
import torch
from torch import Tensor

from grader.rubric.tagger import TAGS, Tagged, Tokens
from grader.schema import Span
from grader.text.numerals import number_words
from grader.text.wordlists import conjunction, fold, pivotal_words
from grader.text.words import is_function_word, split_words

_AGAINST_ASIDE = 1.5
"""Log-odds, for each content word of the model answer."""
_AGAINST_ROLE = {"w": 0.7, "r": 0.7, "s": 2.0, "u": 2.0, "a": 4.0, "x": 4.0}
_LONGEST_POINT, _SHORTEST_CLAUSE = 9, 3
"""In content words."""
_LONGEST_ITEM = 6
_MARK = regex.compile(r"[(\[]\s?(?:\p{L}{1,5}\s)?(\d{1,2}(?:[.,٫]\d{1,2})?)\s?\p{L}[\p{L}.]{0,7}\s?[)\]]")
"""Such as "(0,5 P)" and "[2 puntos]"."""
_SENTENCE_END = regex.compile(r"(?<=[\w)\]]{3}|[)\]])[.!?؟۔।;؛]\s+|[。；]|\n\s*")
_COMMA = regex.compile(r"[,،;؛]\s+|[，；]")
_BRACKETED = regex.compile(r"\([^()]*\)")
_WORDS = regex.compile(r"\w.*[\w)%€$]|\w", regex.DOTALL)


def cautious_bias(tokens: Tokens) -> Tensor:
    bias = torch.tensor([-_AGAINST_ROLE.get(tag[2:3], 0.0) for tag in TAGS]).repeat(len(tokens.spans), 1)
    for place, (start, end) in enumerate(tokens.spans[tokens.asked :], tokens.asked):
        if tokens.answer[start].isalpha() and not is_function_word(tokens.answer[start:end], tokens.language):
            bias[place, 0] = -_AGAINST_ASIDE
    return bias


def made_safe(tagged: Sequence[Tagged], tokens: Tokens) -> list[Tagged]:
    asked, stated = ([each for each in tagged if each.in_question == side] for side in (True, False))
    stated = [each for each in stated if each.role != "r" or _is_denied(each, tokens)]
    stated = _by_marks(stated, tokens) or [piece for each in stated for piece in _clauses(each, tokens)]
    if not any(each.role == "n" for each in tagged):
        asked += _count_asked(stated, tokens)
    return asked + stated


def _count_asked(stated: Sequence[Tagged], tokens: Tokens) -> list[Tagged]:
    """As in "Name five" but not "Explain law 2", where the model answer is a list of short items."""
    words, values = split_words(tokens.question, tokens.language), number_words(tokens.language)
    numbers = [word for word in words if word.text.isdecimal() or values.get(fold(word.text, tokens.language), 0) > 1]
    listed = all(len(tokens.answer[slice(*each.span)].split()) <= _LONGEST_ITEM for each in stated)
    after_verb = [word for word in words[1:] if word.is_content or word in numbers][:1]
    opening = listed and len(numbers) == 1 and numbers == after_verb
    return [Tagged("n", (numbers[0].start, numbers[0].end), True)] if opening else []


def _is_denied(tagged: Tagged, tokens: Tokens) -> bool:
    """Without a word for "not" in its sentence, a statement may as well follow "accept" as "reject"."""
    start, end = tagged.span
    around = _SENTENCE_END.split(tokens.answer[:start])[-1] + " " + _SENTENCE_END.split(tokens.answer[end:])[0]
    words = {fold(word.text, tokens.language) for word in split_words(around, tokens.language)}
    return not words.isdisjoint(pivotal_words(tokens.language))


def _by_marks(stated: Sequence[Tagged], tokens: Tokens) -> list[Tagged]:
    """Where marks stand in brackets, each is for the words before it in its sentence, and nothing else earns any."""
    answer, joining = tokens.answer, [conjunction(tokens.language, style) for style in ("standard", "or")]
    marks = list(_MARK.finditer(answer))
    tagged = [mark for mark in marks if any(each.role == "m" and _inside(each.span, mark.span()) for each in stated)]
    if len(marks) < 2 or not tagged or not _WORDS.search(answer, 0, marks[0].start()):
        return []
    found, done = list[Tagged](), 0
    for mark in marks:
        start = max([done, *(end.end() for end in _SENTENCE_END.finditer(answer, done, mark.start() - 2))])
        own = [each for each in stated if each.role != "m" and _inside(each.span, (start, mark.start()))]
        if not any(each.role[0] in "pog" for each in own):
            opening = split_words(answer[start : mark.start()], tokens.language)[:1]
            start += sum(word.end for word in opening if word.text in joining)
            words = _WORDS.search(answer, start, mark.start())
            own = [Tagged("p", words.span(), False)] if words else []
        found += [*own, Tagged("m", mark.span(1), False)]
        done = mark.end()
    rules = [each for each in stated if each.role in "nrsuax" and each not in found]
    free = [rule for rule in rules if not any(_overlap(rule.span, each.span) for each in found)]
    return sorted(found + free, key=lambda each: each.span)


def _inside(inner: Span, outer: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _clauses(tagged: Tagged, tokens: Tokens) -> Iterator[Tagged]:
    """A long point is cut nearest its middle: between sentences, else at a comma, else at "and"."""
    answer, (start, end) = tokens.answer, tagged.span

    def size(low: int, high: int) -> int:
        return sum(word.is_content for word in split_words(answer[low:high], tokens.language))

    # Arabic and Hebrew join it to the next word.
    joining = regex.compile(rf"\s{regex.escape(conjunction(tokens.language))}\s|\s(?=[وו]\w{{3}})")
    brackets = [match.span() for match in _BRACKETED.finditer(answer, start, end)]
    long = size(start, end) > _LONGEST_POINT
    for pattern in (_SENTENCE_END, _COMMA, joining)[: 3 if long else 1] if tagged.role[0] == "p" else ():
        cuts = [
            (shorter, gap.span())
            for gap in pattern.finditer(answer, start, end)
            if (shorter := min(size(start, gap.start()), size(gap.end(), end))) >= _SHORTEST_CLAUSE
            and not any(_inside(gap.span(), each) for each in brackets)
            and not (gap[0][0] == "\n" and answer[gap.end()].islower())
        ]
        if cuts:
            before, after = max(cuts)[1]
            yield from _clauses(tagged._replace(span=(start, before)), tokens)
            yield from _clauses(Tagged("p", (after, end), False), tokens)
            return
    yield tagged
