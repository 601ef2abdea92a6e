"""Derives key points from a bare model answer: its list items, or its sentences and their clauses."""

import re

from grader.schema import MAX_KEY_POINTS, Group, KeyPoint, Part, Question, Rubric
from grader.text.words import content_stems, split_words

_COUNTS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_LENGTH = r"\s*(?:-|to|or)\s*\w+\s+sentence|\s+(?:\w+\s)?(?:sentence|word|line)"  # "in two sentences" is no choice
_COUNT = rf"(?P<count>{'|'.join(_COUNTS)}|[1-6])\b(?!{_LENGTH}|[.,]\d)"
_CHOICE = re.compile(
    r"\b(?:any|(?:give|name|state|list|describe|identify|suggest|mention|outline|provide|explain|discuss|what\s(?:are|is))"
    rf"(?:\s(?:briefly|at\sleast|just|only))?)\s{_COUNT}",
    re.IGNORECASE,
)
_ASKS_FOR_NAMES = re.compile(rf"\b(?:name|list|(?:which|what|the)(?:\sare)?\s(?!one){_COUNT})\b", re.IGNORECASE)
_BULLET = re.compile(
    r"^\s*(?:[-*•–]+\s*(?!\d)|[-*•–]\s+|\(?(?:\d{1,2}|[a-z]|[ivx]{2,3})(?:\)\s*|\.\s+|\.(?=[A-Za-z]{3})))"
)
_CHOICE_LEAD = re.compile(
    rf"^\W*(?:accept\s)?any\s{_COUNT}(?:\s(?:of|from))?(?:\sthe\sfollowing|\sthese)?\W*", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[DM]r)(?<!\bSt)(?<!\bMrs)[.!?]\s+(?=[^a-z\s])|;\s+")
_CLAUSE_LINK = re.compile(
    r",?\s(?:and\s)?(?:because(?!\sof)|so\sthat|so(?!\s(?:much|many|on|far)\b)|therefore,?|thus|hence|but(?!\salso)|whereas|while)\s"
    r"|,\s(?:and\sthen|and|then|since|as(?!\swell|\sin\b|\san?\b))\s|,\s(?=which\s|(?!including|during)\w{3,}ing\s)|\s(?P<and>and)(?:\sthen)?\s"
)
_CONDITION = re.compile(r"(?:if|when|unless|although|because|since|as|while|once)\b[^,]*,", re.IGNORECASE)
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|has|have|had|will|would|can|cannot|could|must|should|do|does|did)\b")
_LIST_GAP = re.compile(r",\s(?:and\s|or\s)?|\s(?:and|or)\s")
_LIST_LEAD = re.compile(r"^.*?(?::|\b(?:are|were|includes?))\s")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\"[^\"]*\"")
_WRAPPED = re.compile(r"(?<=[^\n]{50})([a-z,]) ?\r?\n(?=[a-z]+\b(?![.)]))")  # a long line broken in mid-sentence
_LONGEST_NAME = 5


def derive_key_points(question: Question) -> list[Rubric]:
    """The teacher's key points if there are any; else a rubric for each model answer."""
    return question.rubrics or [
        _derive(question.question, reference.text, index) for index, reference in enumerate(question.references)
    ]


def _derive(question: str, reference: str, index: int) -> Rubric:
    lead = _CHOICE_LEAD.match(reference)
    choice = lead or _CHOICE.search(question)
    needed = int(_COUNTS.get(choice["count"].lower()) or choice["count"]) if choice else 0
    given = content_stems(split_words(question))
    texts = _lines(reference[lead.end() :] if lead else reference) or [reference]
    if len(texts) < max(needed, 2) or not choice:  # where there is a choice, a line is one option
        texts = [sentence for text in texts for sentence in _sentences(text)]
    if len(texts) < max(needed, 2):
        wants_names = bool(choice or _ASKS_FOR_NAMES.search(question))
        texts = [item for text in texts for item in _list_items(text, given, wants_names)]
    if not choice:
        texts = _join_thin(texts, given)
    if len(texts) < needed or not choice:
        texts = [clause for text in texts for clause in _clauses(text, given)]
    while len(texts) > MAX_KEY_POINTS:
        texts = [" ".join(texts[start : start + 2]) for start in range(0, len(texts), 2)]

    # In "Which would you use? Give two reasons", the first statement answers the first part.
    fixed = int(bool(choice and not lead and "?" in question[: choice.start()]))
    groups = [Group(id="any", needed=needed)] if 0 < needed < len(texts) - fixed else []
    points = [
        KeyPoint(text=_tidy(text), group="any" if groups and position >= fixed else None)
        for position, text in enumerate(texts)
    ]
    found = [(reference.find(text), text, place) for place, text in enumerate(texts)]
    parts = [
        Part(start=start, end=start + len(text), role="point", text=points[place].text, point=place)
        for start, text, place in found
        if start >= 0
    ]
    return Rubric(key_points=points, groups=groups, reference=index, parts=parts)


def _cuts(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """The pattern's matches outside brackets and quotations."""
    return list(pattern.finditer(_BRACKETED.sub(lambda match: "_" * len(match[0]), text)))


def _split(text: str, cuts: list[re.Match[str]]) -> list[str]:
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def _lines(reference: str) -> list[str]:
    lines = [_BULLET.sub("", line).strip() for line in _WRAPPED.sub(r"\1 ", reference).splitlines()]
    return [line for line in lines if split_words(line) and not line.endswith(":")]


def _sentences(line: str) -> list[str]:
    return [part for part in _split(line, _cuts(_SENTENCE_END, line)) if split_words(part)] or [line]


def _list_items(text: str, given: set[str], wants_names: bool) -> list[str]:
    lead = _LIST_LEAD.match(text)
    # A lead-in can go only if the question already says it.
    known = lead and (lead[0].endswith(": ") or len(content_stems(split_words(lead[0])) - given) <= wants_names)
    body = text[lead.end() :] if lead and known else text
    cuts = _cuts(_LIST_GAP, body)
    items = _split(body, cuts)
    sizes = [len(split_words(_BRACKETED.sub("", item))) for item in items]
    if wants_names:
        is_list = max(sizes) <= _LONGEST_NAME or (len(items) > 2 and min(sizes) > 1)
    else:
        is_list = len(items) > 2 and max(sizes) <= 3 and not any("or" in cut[0] for cut in cuts)
    return items if is_list and min(sizes) > 0 and not _AUXILIARY.search(items[-1]) else [text]


def _join_thin(texts: list[str], given: set[str]) -> list[str]:
    """Joins a bare verdict ("No.", "B."), or a repeat of the question, to its neighbour."""

    def thin(text: str) -> bool:
        return not content_stems(split_words(text)) - given - {"yes", "no"} or len(text.strip(". ")) == 1

    joined = texts[:1]
    for text in texts[1:]:
        if thin(joined[-1]) or (thin(text) and len(split_words(text)) < 3):
            joined[-1] = f"{joined[-1].rstrip('.')}. {text}"
        else:
            joined.append(text)
    return joined


def _clauses(sentence: str, given: set[str]) -> list[str]:
    """Cuts at linking words, wherever both sides say something that the question does not."""
    condition = _CONDITION.match(sentence)
    links = [link for link in _cuts(_CLAUSE_LINK, sentence) if not condition or link.start() >= condition.end()]
    cuts: list[re.Match[str]] = []
    for link in links:
        left, right = sentence[cuts[-1].end() if cuts else 0 : link.start()], sentence[link.end() :]
        if _stands_alone(left, given) and _stands_alone(right, given) and not _joins_nouns(link, left, right):
            cuts.append(link)
    return _split(sentence, cuts)


def _stands_alone(text: str, given: set[str]) -> bool:
    words = split_words(_BRACKETED.sub("", text))
    stems = content_stems(words)
    return len(words) >= 3 and len(stems) >= 2 and bool(stems - given)


def _joins_nouns(link: re.Match[str], left: str, right: str) -> bool:
    if "and" not in link[0].split() or len(link[0].split()) > 2:
        return False
    ends_list = re.search(r",(?:\s[^\s,]+){1,2}$", left)
    if not link["and"]:
        return bool(ends_list)
    pairing = re.search(r"\b(?:between|both)\b(?!.*\band\b)", left)
    subject = (
        not _AUXILIARY.search(left) and len(left.split()) < 6 and re.match(r"(?:\S+\s){1,4}(?:are|were|have)\b", right)
    )
    phrase = re.match(r"\S+(?:,|\s(?:of|in|to|for|from|that|with)\b)|(?:the|an?)\s\S+\s\S+$|[A-Z\d]\b", right)
    return bool(ends_list or pairing or subject or phrase)


def _tidy(text: str) -> str:
    text = re.sub(r"^which\s", "this ", text.strip().rstrip(", ") or text)
    first = text.split()[0]
    text = text[0].upper() + text[1:] if first.islower() and first.isascii() and len(first) > 1 else text
    return text + "." if text[-1].isalnum() and len(text.split()) > 2 else text
