"""Mends to a question's rubric that its class's answers and staff's marks suggest."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

import grader
from lti_tool import staleness
from lti_tool.authoring import amendments
from lti_tool.database import lock
from lti_tool.grading import regrades
from lti_tool.review import insights
from lti_tool.review.clustering import Signature
from lti_tool.review.scope import Scope
from lti_tool.tables.quizzes import Attempt, LabelledAnswer, Progress, Question

Kind = Literal["wording", "aside", "misconception"]
ANSWERS_READ = 500
WORDINGS_TRIED, WORDINGS_OFFERED, WRONG_IDEAS_OFFERED, SAMPLES = 20, 2, 3, 3
LONGEST_STATEMENT = 200
FEWEST_WITH_MARKS, FEWEST_WITHOUT = 2, 3
"""How many answers it takes to suggest a mend, with staff's marks behind it and without."""


@dataclass(frozen=True)
class Mend:
    kind: Kind
    point: str = ""
    """The key point that gains a wording or is set aside."""
    text: str = ""
    """The wording, or the wrong idea."""
    feedback: str = ""

    @property
    def key(self) -> str:
        return staleness.stamp(self.kind, self.point, self.text)

    def made_to(self, spec: grader.Question) -> grader.Question:
        if self.kind == "wording":
            return amendments.with_wording(spec, self.point, self.text)
        if self.kind == "aside":
            return amendments.without_point(spec, self.point)
        return amendments.with_misconception(spec, self.text, self.feedback)


@dataclass(frozen=True)
class Suggestion:
    mend: Mend
    count: int
    """Students who say the wording, answers with full marks without the point, or answers with the wrong idea."""
    samples: Sequence[str]
    credited: bool = False
    """Staff gave the point for the wording."""


@dataclass(frozen=True)
class _Answer:
    person_id: int
    text: str
    result: dict[str, Any]
    """The grader's. For an answer that staff marked, it is from before they did."""
    example: LabelledAnswer | None

    @cached_property
    def signature(self) -> Signature:
        return Signature.of(self.text)

    @cached_property
    def statuses(self) -> dict[str, str]:
        return {point["text"]: point["status"] for point in self.result["key_points"] if point["required"]}

    def lacks(self, point: str) -> bool:
        return self.statuses.get(point) in ("partly", "missing")

    def lacks_only(self, point: str) -> bool:
        return self.lacks(point) and all(each == "covered" for text, each in self.statuses.items() if text != point)

    def credited(self, point: str) -> bool | None:
        """Whether staff gave it the point. None if their mark does not say."""
        if self.example is None:
            return None
        if self.example.points:
            return self.example.points[point] == "covered" if point in self.example.points else None
        return False if self.example.score == 0 else self.example.score == 1 if self.lacks_only(point) else None

    def words_for(self, point: str) -> str:
        """What is left without the clauses that made its other points."""
        others = (each for each in self.result["key_points"] if each["text"] != point and each["status"] == "covered")
        used = {place for each in others for span in each["evidence"] for place in range(*span)}
        left = "".join(" " if place in used else character for place, character in enumerate(self.text))
        return " ".join(left.split()).strip(" ,;:.")


def suggest(db: Session, scope: Scope, question: Question) -> list[Suggestion]:
    """`scope` is of this question. Mends that change marks come first."""
    spec, answers = question.current.spec, _answers(db, scope, question)
    found: list[Suggestion] = []
    for point in {point.text: point for rubric in spec.rubrics for point in rubric.key_points}.values():
        found += [*_wordings(spec, point, answers), *_unneeded(spec, point, answers)]
    wordings = [each.mend.text for each in found if each.mend.kind == "wording"]
    wrong_ideas = _wrong_ideas(db, scope, [*wordings, *(each.text for each in spec.misconceptions)])

    def commonest(suggestions: Iterable[Suggestion]) -> list[Suggestion]:
        wanted = (each for each in suggestions if each.mend.key not in question.dismissed)
        return sorted(wanted, key=lambda each: -each.count)

    return commonest(found) + commonest(wrong_ideas)[:WRONG_IDEAS_OFFERED]


def preview(db: Session, question: Question, mend: Mend) -> None:
    """As a regrade's. Applying that saves the mend."""
    content = mend.made_to(lock(db, question).current.spec).model_dump(mode="json")
    regrades.preview(db, question, vars(mend) | {"content": content})


def dismiss(db: Session, question: Question, key: str) -> None:
    question.dismissed = sorted({*lock(db, question).dismissed, key})


def _answers(db: Session, scope: Scope, question: Question) -> list[_Answer]:
    """Those that staff marked, and each student's latest."""
    by_staff = Attempt.staff_score.is_not(None) | Progress.override.is_not(None)
    query = select(Progress.person_id, Attempt.text, Attempt.result).join(Attempt)
    marked = Attempt.score.is_not(None)  # By `state`, SQLite would use its index and read every course's answers.
    query = query.where(*scope.work, marked, by_staff | (Attempt.number == Progress.answers))
    examples = {grader.plain(each.text): each for each in question.examples}
    rows = db.execute(query.order_by(by_staff.desc(), Attempt.id).limit(ANSWERS_READ))
    return [_Answer(person, text, result, examples.get(grader.plain(text))) for person, text, result in rows if result]


def _wordings(spec: grader.Question, point: grader.KeyPoint, answers: Sequence[_Answer]) -> Iterator[Suggestion]:
    """Words that staff gave the point for where the grader did not, or that nearly earn it for many."""
    lacking = [answer for answer in answers if answer.lacks(point.text)]
    credited = Counter(each.words_for(point.text) for each in lacking if each.credited(point.text))
    nearly = Counter(each.words_for(point.text) for each in lacking if each.statuses[point.text] == "partly")
    known = [Signature.of(text) for text in (spec.question, point.text, *point.wordings, *point.rejected)]
    options = []
    for text in dict.fromkeys(text for seeds in (credited, nearly) for text, _ in seeds.most_common(WORDINGS_TRIED)):
        wording = Signature.of(text)
        if not 0 < len(text) <= LONGEST_STATEMENT or any(wording.stems <= each.stems for each in known):
            continue
        saying = [each for each in (answers if text in credited else lacking) if each.signature.holds(wording)]
        count = len({each.person_id for each in saying})
        denied = any(each.credited(point.text) is False for each in saying)
        if not denied and count >= (FEWEST_WITH_MARKS if text in credited else FEWEST_WITHOUT):
            options.append(Suggestion(Mend("wording", point.text, text), count, _samples(saying), text in credited))
    taken = [Signature.of(text) for text in point.wordings]
    for option in sorted(options, key=lambda each: (not each.credited, -each.count, len(each.mend.text))):
        wording = Signature.of(option.mend.text)
        if len(taken) < len(point.wordings) + WORDINGS_OFFERED and not any(map(wording.similar_to, taken)):
            taken.append(wording)
            yield option


def _unneeded(spec: grader.Question, point: grader.KeyPoint, answers: Sequence[_Answer]) -> Iterator[Suggestion]:
    """A point that staff gave full marks without, more often than they took marks off for it."""
    if point.group is not None or any(rubric.key_points == [point] for rubric in spec.rubrics):
        return
    marked = {
        each.example.id: (each, each.example.score)
        for each in answers
        if each.example and each.statuses.get(point.text) == "missing"
    }
    waived = [answer for answer, score in marked.values() if score == 1]
    docked = [answer for answer, score in marked.values() if score < 1 and answer.lacks_only(point.text)]
    if len(waived) >= FEWEST_WITH_MARKS and len(waived) > len(docked):
        yield Suggestion(Mend("aside", point.text), len(waived), _samples(waived))


def _wrong_ideas(db: Session, scope: Scope, known: Sequence[str]) -> Iterator[Suggestion]:
    """Not a part of the right answer, nor "I don't know", nor one that is answered already."""
    for group in insights.wrong_answers(db, scope):
        text, ids = group.texts[0]
        if group.count < FEWEST_WITHOUT or len(text) > LONGEST_STATEMENT:
            continue
        attempt = db.get_one(Attempt, int(ids.partition(",")[0]))
        result = attempt.final_result or {}
        wrong = result.get("label") == "contradictory" or (attempt.mark == 0 and result.get("label") != "non_domain")
        answered = result.get("misconceptions") or any(group.signature.similar_to(Signature.of(each)) for each in known)
        if wrong and not answered:
            samples = [text for text, _ in group.texts[:SAMPLES]]
            yield Suggestion(Mend("misconception", text=" ".join(text.split())), group.count, samples)


def _samples(answers: Sequence[_Answer]) -> list[str]:
    return [text for text, _ in Counter(answer.text for answer in answers).most_common(SAMPLES)]
