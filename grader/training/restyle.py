"""Lays a tagged model answer's points out again as lists and mark schemes, in more house styles than anyone writes."""

import re
from collections.abc import Sequence
from random import Random

from grader.rubric.assembly import assemble
from grader.schema import KeyPoint
from grader.training.model_answers import ModelAnswer, parse_model_answer

_NUMBERS = ["one", "two", "three", "four", "five", "six"]
_BULLETS = ["- ", "-", "• ", "* ", "#. ", "#) ", "(#) ", "", "", "", "MP# ", "#: "]
_MARKS_BEFORE = ["@ mark for ", "@ mark: ", "(@) ", "@ pt - ", "@P ", "[@] ", "Award @ for ", "@ point if they say "]
_MARKS_AFTER = [" (@)", " [@]", " (@ mark)", " - @ marks", " @ P", " (@ pts)", " = @", " [@ mk]", " (@P)"]
_WORDINGS = [
    " / $",
    "/$",
    " OR $",
    " (accept $)",
    " (or $)",
    " (allow $)",
    " [accept: $]",
    ", or $",
    ". Accept $",
    " (also OK: $)",
    ". Allow '$'",
    ", i.e. $",
]
_REJECTIONS = [
    "Do not accept $",
    "Reject $",
    "NOT $",
    "No credit for $",
    "Do NOT allow $",
    "Don't give the mark for $",
    "R: $",
    "0 marks for $",
    "$ is wrong",
    "Not acceptable: $",
]
_IGNORED = [
    "Ignore $",
    "Ignore references to $",
    "No need to mention $",
    "$ is not required",
    "They may also mention $",
    "I: $",
    "Bonus if they add $",
]
_EXAMPLES = [" (e.g. $)", " (e.g. $, $)", " ($, $, etc.)", " (such as $)", ", e.g. $", " (cf. $)"]
_NOTES = [
    "See lecture 6",
    "Textbook p. 214",
    "Slide 18",
    "Be generous here",
    "owtte",
    "Total 4 marks",
    "Most got this wrong last year",
    "Covered in tutorial 2",
    "Any wording is fine",
    "Spelling does not matter",
    "TODO: check this",
    "Chapter 3",
    "ecf applies",
    "Or similar",
]
_CHOICES = [
    "Any @ of:",
    "Any @ from",
    "Accept any @:",
    "@ of the following:",
    "Max @.",
    "Possible answers (need @):",
    "Answers may include:",
    "Examples:",
    "e.g.",
    "Possible answers:",
    "",
    "",
]
_CAPS = ["Max @", "1 mark each, up to @", "Any @ will do", "Only @ needed", "(any @)"]
_SAMPLES = [
    "",
    "",
    "Sample answers:\n",
    "Acceptable answers: ",
    "Right answers look like these.\n",
    "Anything like: ",
    "Synonyms such as ",
]
_WHOLE = ["All needed for the mark", "No partial credit", "All or nothing", "No half marks"]
_UNITS = [
    "Units required",
    "Units must be given",
    "No unit, no mark",
    "Must include the unit",
    "Deduct if units are missing",
]


def restyle(original: ModelAnswer, neighbours: Sequence[str], random: Random) -> ModelAnswer | None:
    """`neighbours` are phrases from the same subject, to reject, ignore or give as examples."""
    rubric = assemble(original.question, original.answer, original.tagged, 0, False)
    points = rubric.key_points
    if len(rubric.groups) > 1 or len({point.group for point in points}) > 1:
        return None

    def fill(patterns: Sequence[str], text: str = "") -> str:
        return re.sub(r"[$@]", lambda _: text or random.choice(neighbours), random.choice(patterns))

    if len(points) == 1 and points[0].wordings and random.random() < 0.6:
        samples = random.sample([points[0].text, *points[0].wordings], len(points[0].wordings) + 1)
        gap = random.choice(["\n", "\n~\n", ".\n~\n", "; ", ", ", "\nOR\n", " / "])
        body = random.choice(_SAMPLES) + gap.join(
            f"{{{'w' if place else 'p'} {text}}}" for place, text in enumerate(samples)
        )
    else:
        marks = random.choice([None, None, None, _MARKS_BEFORE, _MARKS_AFTER])
        pattern = marks and [random.choice(marks)]
        items = []
        for point in points:
            item = _item(point, random) + (fill(_EXAMPLES) if random.random() < 0.12 else "")
            mark = (
                fill(pattern, f"{{m {random.choice(['1', '1', '1', '1', '2', '3', '0.5', '0.25'])}}}")
                if pattern
                else ""
            )
            items.append(mark + item if marks is _MARKS_BEFORE else item + mark)
        body = _listed(
            items, all(len(point.text.split()) < 6 for point in points) and not marks, bool(rubric.groups), random
        )
    notes = [
        fill(_REJECTIONS, " or ".join(_rejected(text, random) for text in point.rejected))
        for point in points
        if point.rejected
    ]
    if not notes and random.random() < 0.25:
        notes.append(
            fill(
                _REJECTIONS,
                " or ".join(_rejected(text, random) for text in random.sample(neighbours, random.choice([1, 1, 2]))),
            )
        )
    notes += [fill(patterns) for patterns, chance in ((_IGNORED, 0.15), (_NOTES, 0.25)) if random.random() < chance]
    if rubric.groups:
        needed = rubric.groups[0].needed
        count = f"{{n {random.choice([str(needed), _NUMBERS[min(needed, 6) - 1]])}}}"
        body = (fill(_CHOICES, count) + random.choice(" \n") + body).lstrip()
        notes += [fill(_CAPS, count)] * (random.random() < 0.3)
    elif len(points) > 1 and random.random() < 0.05:
        notes.append(f"{{a {random.choice(_WHOLE)}}}")
    if re.search(r"\d [a-zA-Z°]{1,3}\b", points[0].text) and random.random() < 0.4:
        notes.append(f"{{u {random.choice(_UNITS)}}}")
    answer = random.choice([". ", ". ", "\n", ".\n~\n"]).join([body, *random.sample(notes, len(notes))])
    restyled = parse_model_answer(original.subject, f"Q: \nA: {answer}{random.choice(['', '.'])}")
    asked = [each for each in original.tagged if each.in_question]
    return ModelAnswer(original.subject, original.question, restyled.answer, asked + restyled.tagged)


def _item(point: KeyPoint, random: Random) -> str:
    wordings = "".join(random.choice(_WORDINGS).replace("$", f"{{w {text}}}") for text in point.wordings[:3])
    return f"{{{'o' if point.group else 'p'} {point.text}}}{wordings}"


def _rejected(text: str, random: Random) -> str:
    return random.choice(["$", "$", "'$'", '"$"']).replace("$", f"{{r {text}}}")


def _listed(items: Sequence[str], short: bool, choice: bool, random: Random) -> str:
    if short and len(items) > 1 and random.random() < 0.7:
        last = random.choice([", ", " or ", ", or "] if choice else [", ", " and ", " and ", ", and ", " & "])
        return ", ".join(items[:-1]) + last + items[-1]
    if random.random() < 0.45:
        return random.choice(["; ", "; ", ". "]).join(items)
    bullet = random.choice(_BULLETS)
    gap = random.choice(["\n", "\n", "\n", " ", ". "]) if bullet else "\n"
    return gap.join(bullet.replace("#", str(number)) + item for number, item in enumerate(items, 1))
