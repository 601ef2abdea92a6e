"""Canvas's Student Analysis report.

Each question has two columns: its answers under "ID: text", then their marks under the points possible. The column
called "score" is the whole quiz's.
"""

import re
from itertools import pairwise

from grader import plain, plain_question
from lti_tool.authoring.importers.items import number
from lti_tool.errors import Refused
from lti_tool.i18n import gettext

_HEADING = re.compile(r"\s*(\d+):(?:\s(.*))?", re.S)


def rename(header: list[str], wanted: str, question: str, out_of: float) -> list[str]:
    """The header with just one question's two columns named, as `wanted` and "mark". Any other file's is unchanged.

    `wanted` is a question's heading, id or text. Without it, the only one is taken, or that worded as `question`.
    """
    questions = {
        place: (heading, points)
        for place, (cell, beside) in enumerate(pairwise(header))
        if (heading := _HEADING.fullmatch(cell)) and (points := number(beside)) is not None
    }
    if not questions:
        return header
    name = plain(wanted or plain_question(question))
    chosen = [
        place
        for place, (heading, _) in questions.items()
        if name in (plain(heading[0]), heading[1], plain(heading[2] or "")) or (len(questions) == 1 and not wanted)
    ]
    if len(chosen) != 1:
        listed = ", ".join(f"“{heading[0].strip()[:50]}”" for heading, _ in list(questions.values())[:50])
        raise Refused(
            gettext(
                "That report is on a whole quiz. Under “Answer column”, give the number of one of: %(listed)s.",
                listed=listed,
            )
        )
    [place] = chosen
    if (points := questions[place][1]) != out_of:
        raise Refused(
            gettext(
                "That report says that the question's marks are out of %(points)s, and you said %(out_of)s.",
                points=f"{points:g}",
                out_of=f"{out_of:g}",
            )
        )
    return [{place: wanted or "answer", place + 1: "mark"}.get(each, "") for each in range(len(header))]
