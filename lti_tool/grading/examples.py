"""A question's marked answers. Any change to those that teach the grader has its other answers marked again."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import case, func, insert, select
from sqlalchemy.orm import Session

from grader import MAX_EXAMPLES, plain
from lti_tool import i18n
from lti_tool.database import lock
from lti_tool.errors import Refused
from lti_tool.grading import remarks
from lti_tool.i18n import gettext
from lti_tool.tables.quizzes import LabelledAnswer, Question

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
            gettext(
                "A question holds up to %(limit)s marked answers, and this would make %(number)s. Nothing was saved. "
                "Remove some on the Test page.",
                limit=MAX_EXAMPLES,
                number=i18n.number(count, grouped=True),
            )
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
        _changed(db, question)


def remove(db: Session, question: Question, ids: Sequence[int] | None) -> int:
    """With None, all of them. Returns how many went."""
    lock(db, question)
    going = [each for each in of_question(db, question) if ids is None or each.id in ids]
    for each in going:
        db.delete(each)
    if any(each.taught for each in going):
        _changed(db, question)
    return len(going)


def teach(
    db: Session, question: Question, lessons: Sequence[LabelledAnswer], instead_of: Sequence[LabelledAnswer]
) -> None:
    """Staff's marks on students' answers, which are never refused: in a full question, the oldest such give way."""
    fresh, withdrawn = {plain(each.text): each for each in lessons}, {each.id for each in instead_of}
    others = [each for each in of_question(db, lock(db, question)) if plain(each.text) not in fresh]
    staying = [each for each in others if each.id not in withdrawn]
    excess = max(0, len(staying) + len(fresh) - MAX_EXAMPLES)
    oldest = [each for each in staying if each.person_id][:excess]
    if going := [each.id for each in others if each.id in withdrawn or each in oldest]:
        remove(db, question, going)
    if fitting := list(fresh.values())[excess - len(oldest) :]:
        add(db, question, fitting)


def taught_by(db: Session, question: Question, marks: Iterable[tuple[str, float | None]]) -> list[LabelledAnswer]:
    """The examples that staff taught by giving these texts these scores. The same words share one."""
    given = {(plain(text), score) for text, score in marks if score is not None}
    known = of_question(db, question) if given else []
    return [each for each in known if each.person_id and (plain(each.text), each.score) in given]


def counts(db: Session, question_ids: Sequence[int]) -> dict[int, int]:
    """How many teach each question, by its id."""
    ours = LabelledAnswer.question_id.in_(question_ids), LabelledAnswer.taught
    query = select(LabelledAnswer.question_id, func.count()).where(*ours).group_by(LabelledAnswer.question_id)
    return dict(db.execute(query).all())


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


def _changed(db: Session, question: Question) -> None:
    remarks.request(db, question)
    db.flush()
    db.expire(question, ["examples"])
