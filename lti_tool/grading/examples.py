"""A question's marked answers. Any change to those that teach the grader makes a new version of the question."""

import hashlib
from collections.abc import Mapping, Sequence

from sqlalchemy import case, insert, select
from sqlalchemy.orm import Session

from grader import MAX_EXAMPLES, plain
from lti_tool.database import lock
from lti_tool.errors import Refused
from lti_tool.jobs import background
from lti_tool.tables.quizzes import Attempt, LabelledAnswer, Question, QuestionVersion

KEEP_BACK_ONE_IN = 3
_CONTENT = ("person_id", "text", "score", "points", "taught")


def of_question(db: Session, question: Question) -> list[LabelledAnswer]:
    return list(db.scalars(select(LabelledAnswer).filter_by(question_id=question.id).order_by(LabelledAnswer.id)))


def upload(db: Session, question: Question, marks: Sequence[tuple[str, float]]) -> None:
    """A third is kept from the grader, spread over the range of marks, and the same whatever the rows' order."""
    ranked = sorted(marks, key=lambda pair: (pair[1], hashlib.sha256(plain(pair[0]).encode()).digest()))
    answers = [
        LabelledAnswer(text=text, score=score, taught=place % KEEP_BACK_ONE_IN != 1)
        for place, (text, score) in enumerate(ranked)
    ]
    add(db, question, answers)


def add(db: Session, question: Question, answers: Sequence[LabelledAnswer]) -> None:
    """A new mark for the same words replaces the old one."""
    lock(db, question)
    fresh = {plain(answer.text): answer for answer in answers}
    old = of_question(db, question)
    if (count := len(fresh.keys() | {plain(each.text) for each in old})) > MAX_EXAMPLES:
        raise Refused(
            f"A question holds up to {MAX_EXAMPLES} marked answers, and this would make {count:,}. "
            "Nothing was saved. Remove some on the Test page."
        )
    for each in old:
        if replacement := fresh.get(plain(each.text)):
            replacement.taught = replacement.taught or each.taught
            if _content(replacement) == _content(each):
                del fresh[plain(each.text)]
            else:
                db.delete(each)
    for answer in fresh.values():
        answer.question_id = question.id
        db.add(answer)
    if fresh:
        _new_version(db, question)


def remove(db: Session, question: Question, ids: Sequence[int] | None) -> int:
    """With None, all of them. Returns how many went."""
    lock(db, question)
    going = [each for each in of_question(db, question) if ids is None or each.id in ids]
    for each in going:
        db.delete(each)
    if any(each.taught for each in going):
        _new_version(db, question)
    return len(going)


def taught_by(db: Session, group: Sequence[Attempt]) -> list[LabelledAnswer]:
    """The examples that staff's marks on these answers to one question taught. The same words share one."""
    marks = {(plain(each.text), each.staff_score) for each in group if each.staff_score is not None}
    known = of_question(db, group[0].progress.question) if marks else []
    return [each for each in known if each.person_id and (plain(each.text), each.score) in marks]


def copy(db: Session, sources: Mapping[int, int]) -> None:
    """Give each of these questions the marked answers of its source, both by id. No row leaves the database."""
    if not sources:
        return
    rows = select(Question.id, *(getattr(LabelledAnswer, name) for name in _CONTENT)).where(Question.id.in_(sources))
    rows = rows.join_from(
        Question, LabelledAnswer, LabelledAnswer.question_id == case(dict(sources), value=Question.id)
    )
    db.execute(
        insert(LabelledAnswer).from_select(["question_id", *_CONTENT], rows.order_by(Question.id, LabelledAnswer.id))
    )


def _content(answer: LabelledAnswer) -> dict[str, object]:
    return {name: getattr(answer, name) for name in _CONTENT}


def _new_version(db: Session, question: Question) -> None:
    unchecked = (check := background.latest(db, question, "check")) and check.state == "running"
    question.versions.append(QuestionVersion(content=question.current.content, warnings=question.current.warnings))
    db.flush()
    db.expire(question, ["examples"])
    if unchecked:
        background.add_checks(db, question.quiz_id, [question.current.id])
