"""How release 0.1.0 split a model answer into key points. It stored only the model answer, and split it at every use.

This copy is frozen: a migration runs it once, to store the points that its answers were marked by.
"""

import re
from typing import Any

import snowballstemmer

_FUNCTION_WORDS = frozenset(
    """a about also am an and another any are as at be because been being both but by can could did do does doing
    e each eg either etc for from g get gets got had has have having he hence her here hers him his how i ie if in into
    is it it's its itself just let may me might must my of on onto or other our own s shall she should since so some
    such than that that's the their them themselves then there therefore these they this those thus to upon us very was
    we were what when where whereas whether which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+(?:['’][^\W\d_]+)*|[=<>+%°→↑↓$£€]")
_SENTENCE_GAP = re.compile(r"[.!?;:]\S*\s|\n")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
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
_MAX_KEY_POINTS = 30
_MAX_CHARS = 5000


def rubric(question: str, reference: str, index: int) -> dict[str, Any]:
    lead = _CHOICE_LEAD.match(reference)
    choice = lead or _CHOICE.search(question)
    needed = int(_COUNTS.get(choice["count"].lower()) or choice["count"]) if choice else 0
    given = _content_stems(question)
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
    while len(texts) > _MAX_KEY_POINTS:
        texts = [" ".join(texts[start : start + 2]) for start in range(0, len(texts), 2)]

    # In "Which would you use? Give two reasons", the first statement answers the first part.
    fixed = int(bool(choice and not lead and "?" in question[: choice.start()]))
    groups = [{"id": "any", "needed": needed}] if 0 < needed < len(texts) - fixed else []
    points = [
        {"text": _tidy(text)[:_MAX_CHARS], "group": "any" if groups and position >= fixed else None}
        for position, text in enumerate(texts)
    ]
    parts, end = [], 0
    for position, text in enumerate(texts):
        words = map(re.escape, re.findall(r"[^\s.;]+", text))  # Joining lines and sentences changed only the rest.
        if found := re.compile(r"[\s.;]+".join(words)).search(reference, end):
            start, end = found.span()
            parts.append(
                {"start": start, "end": end, "role": "point", "text": points[position]["text"], "point": position}
            )
    return {"key_points": points, "groups": groups, "reference": index, "parts": parts}


def _words(text: str) -> list[str]:
    return _WORD.findall(_UNPRINTABLE.sub(" ", text))


def _content_stems(text: str) -> set[str]:
    text, stemmer = _UNPRINTABLE.sub(" ", text), snowballstemmer.stemmer("english")
    stems, end = set(), 0
    for match in _WORD.finditer(text):
        word = match[0].lower().replace("’", "'")
        named = match[0] == "A" and match.start() > 0 and not _SENTENCE_GAP.search(text[end : match.start()])
        if named or word not in _FUNCTION_WORDS:
            stems.add(stemmer.stemWord(word))
        end = match.end()
    return stems


def _cuts(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """The pattern's matches outside brackets and quotations."""
    return list(pattern.finditer(_BRACKETED.sub(lambda match: "_" * len(match[0]), text)))


def _split(text: str, cuts: list[re.Match[str]]) -> list[str]:
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def _lines(reference: str) -> list[str]:
    lines = [_BULLET.sub("", line).strip() for line in _WRAPPED.sub(r"\1 ", reference).splitlines()]
    return [line for line in lines if _words(line) and not line.endswith(":")]


def _sentences(line: str) -> list[str]:
    return [part for part in _split(line, _cuts(_SENTENCE_END, line)) if _words(part)] or [line]


def _list_items(text: str, given: set[str], wants_names: bool) -> list[str]:
    lead = _LIST_LEAD.match(text)
    # A lead-in can go only if the question already says it.
    known = lead and (lead[0].endswith(": ") or len(_content_stems(lead[0]) - given) <= wants_names)
    body = text[lead.end() :] if lead and known else text
    cuts = _cuts(_LIST_GAP, body)
    items = _split(body, cuts)
    sizes = [len(_words(_BRACKETED.sub("", item))) for item in items]
    if wants_names:
        is_list = max(sizes) <= _LONGEST_NAME or (len(items) > 2 and min(sizes) > 1)
    else:
        is_list = len(items) > 2 and max(sizes) <= 3 and not any("or" in cut[0] for cut in cuts)
    return items if is_list and min(sizes) > 0 and not _AUXILIARY.search(items[-1]) else [text]


def _join_thin(texts: list[str], given: set[str]) -> list[str]:
    """Joins a bare verdict ("No.", "B."), or a repeat of the question, to its neighbour."""

    def thin(text: str) -> bool:
        return not _content_stems(text) - given - {"yes", "no"} or len(text.strip(". ")) == 1

    joined = texts[:1]
    for text in texts[1:]:
        if thin(joined[-1]) or (thin(text) and len(_words(text)) < 3):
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
    bare = _BRACKETED.sub("", text)
    stems = _content_stems(bare)
    return len(_words(bare)) >= 3 and len(stems) >= 2 and bool(stems - given)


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
