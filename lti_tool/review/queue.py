"""The review queue: handing out groups of like answers, and settling them.

A claim only keeps assistants out of each other's way. What prevents a lost save is each attempt's stamp.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, case, func, or_, select
from sqlalchemy.orm import Session, joinedload

import grader
from lti_tool import staleness
from lti_tool.attempts import ledger, submissions
from lti_tool.attempts.standing import Reason
from lti_tool.database import lock
from lti_tool.errors import Refused
from lti_tool.grading import examples
from lti_tool.i18n import gettext
from lti_tool.review.clustering import Signature
from lti_tool.review.scope import Scope
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Attempt, LabelledAnswer, Progress, Question

CLAIM = timedelta(minutes=5)
MAX_GROUP = 20
CANDIDATES = 300
_SUBJECT = (Attempt.progress_id == Progress.id) & (Attempt.number == Progress.review_number)


@dataclass(frozen=True)
class ReviewDecision:
    statuses: Sequence[grader.Status]
    """One for each key point; none for an answer that the grader could not judge."""
    score: float | None = None
    """From 0 to 1. With None, what the key points add up to."""
    comment: str = ""
    teach: bool = True


@dataclass(frozen=True)
class GroupStamps:
    """The `question_stamp`, and each answer's stamp, as the page had them."""

    question: str | None
    answers: set[str]


def question_stamp(question: Question) -> str:
    return staleness.stamp(question.current.content)


def _queued(scope: Scope) -> list[ColumnElement[bool]]:
    return [*scope.work, Progress.review >= min(Reason).value]


def counts(db: Session, scope: Scope) -> dict[int, Counter[Reason]]:
    """By link id."""
    columns = Progress.link_id, Progress.review
    found = defaultdict[int, Counter[Reason]](Counter)
    for link_id, reason, count in db.execute(select(*columns, func.count()).where(*_queued(scope)).group_by(*columns)):
        found[link_id][Reason(reason or 0)] = count
    return found


def take(db: Session, scope: Scope, staff_id: int) -> list[Attempt]:
    """Claim the next group: the most pressing answer, and those with the same verdicts and much the same words."""
    mine, lapsed = Progress.claimed_by_id == staff_id, Progress.claimed_until <= now()
    free = [*_queued(scope), or_(Progress.claimed_by_id.is_(None), mine, lapsed)]
    # What this person has in hand comes first, and what they skipped comes last, oldest first.
    turn = case((mine & lapsed, 2), (mine, 0), else_=1), case((mine & lapsed, Progress.claimed_until))
    order = *turn, Progress.review, Progress.question_id, Progress.id
    rows = select(Progress.id, Progress.question_id, Progress.review_verdicts, Attempt.text).join(Attempt, _SUBJECT)
    while lead := db.execute(rows.where(*free, Progress.id == _first(free, order))).first():
        same = Progress.question_id == lead.question_id, Progress.review_verdicts == lead.review_verdicts
        candidates = db.execute(rows.where(*free, *same).order_by(*order).limit(CANDIDATES)).all()
        signature = Signature.of(lead.text)
        alike = {text for text in {row.text for row in candidates} if signature.similar_to(Signature.of(text))}
        ids = [row.id for row in candidates if row.text in alike][:MAX_GROUP]
        if won := ledger.locked(db, Progress.id.in_(ids), *free, *same):
            for progress in won:
                progress.claimed_by_id, progress.claimed_until = staff_id, now() + CLAIM
            won.sort(key=lambda progress: ids.index(progress.id))
            return [each for progress in won for each in progress.attempts if each.number == progress.review_number]
    return []


def _first(which: Sequence[ColumnElement[bool]], order: Sequence) -> object:
    return select(Progress.id).where(*which).order_by(*order).limit(1).correlate(None).scalar_subquery()


def skip(db: Session, group: Sequence[Attempt], staff_id: int) -> None:
    ours = Progress.id.in_([attempt.progress_id for attempt in group]), Progress.claimed_by_id == staff_id
    for progress in ledger.locked(db, *ours):
        progress.claimed_until = now()


def find(db: Session, course_id: int, ids: Sequence[int]) -> list[Attempt]:
    """Answers that can be marked together, by ids that a browser sent."""
    ours = Link.course_id == course_id, Link.quiz_id == Question.quiz_id, ~Question.removed
    query = select(Attempt).join(Progress).join(Question).join(Link, Link.id == Progress.link_id)
    query = query.where(*ours, Attempt.id.in_(ids[:MAX_GROUP]), Attempt.state != "pending")
    found = sorted(db.scalars(query.options(joinedload(Attempt.progress))), key=lambda each: ids.index(each.id))
    if not found:
        raise Refused(gettext("There is no such answer. It may have been reset."), 404)
    return [attempt for attempt in found if _kind(attempt) == _kind(found[0])]


def _kind(attempt: Attempt) -> object:
    return attempt.progress.question_id, [point["text"] for point in ledger.points_of(attempt)]


def settle(db: Session, group: Sequence[Attempt], seen: GroupStamps, decision: ReviewDecision, staff_id: int) -> None:
    """All or nothing. An example that an earlier mark on these answers taught is replaced, or else withdrawn."""
    question, comment = group[0].progress.question, submissions.comment_text(decision.comment)
    lock(db, question)  # Before any progress, as when the quiz is saved.
    staleness.check(
        seen.question,
        question_stamp(question),
        gettext("The question was edited after you opened this page, so nothing was saved. Look again."),
    )
    ids = [attempt.id for attempt in group]
    work = ledger.locked(db, Progress.id.in_([attempt.progress_id for attempt in group]))
    group = [attempt for progress in work for attempt in progress.attempts if attempt.id in ids]
    staleness.check(
        seen.answers,
        {attempt.stamp for attempt in group},
        gettext(
            "An answer here was marked, regraded or reset after you opened this page, so this was not saved. "
            "Look again."
        ),
    )
    taught_before, taught = taught_by(db, group), []
    for attempt in group:
        result = corrected(attempt, decision.statuses)
        score = decision.score if decision.score is not None else result.score if result else None
        if score is None:
            raise Refused(gettext("Keymark could not judge this answer, so give it a mark."))
        submissions.check_score(score, question)
        marked = {"staff_score": score, "staff_result": result and result.model_dump(mode="json")}
        ledger.assign(attempt, marked | {"staff_comment": comment, "staff_id": staff_id, "checked_at": now()})
        attempt.progress.claimed_by_id = attempt.progress.claimed_until = None
        points = {each.text: each.status for each in result.key_points} if result and result.score == score else None
        author = attempt.progress.person_id
        taught.append(LabelledAnswer(person_id=author, text=attempt.text, score=score, points=points, taught=True))
    examples.teach(db, question, taught if decision.teach else [], instead_of=taught_before)
    ledger.record(db, work)


def taught_by(db: Session, group: Sequence[Attempt]) -> list[LabelledAnswer]:
    return examples.taught_by(db, group[0].progress.question, [(each.text, each.staff_score) for each in group])


def rubric_of(attempt: Attempt) -> grader.Rubric | None:
    """The key points, with their weights and groups, that an answer was judged on."""
    if not ledger.points_of(attempt):
        return None
    return attempt.version.spec.rubrics[(attempt.result or {})["reference"] or 0]


def retired_points(attempt: Attempt) -> set[str]:
    """The key points that an answer was judged on and that its question no longer has."""
    return {point["text"] for point in ledger.points_of(attempt)} - attempt.progress.question.current.point_texts


def corrected(attempt: Attempt, statuses: Sequence[grader.Status]) -> grader.Result | None:
    """Its result with these verdicts in place of the grader's. None for an answer that the grader could not judge."""
    if (rubric := rubric_of(attempt)) is None:
        return None
    result = grader.Result.model_validate(attempt.result)
    if not len(statuses) == len(result.key_points) == len(rubric.key_points):
        raise Refused(gettext("Choose a verdict for each key point."))
    score, shares = grader.tally(rubric, statuses)
    points = [
        point.model_copy(
            update={"status": status, "earned": share.earned, "required": share.required}
            | ({} if status == point.status else {"missing_terms": []})
            | ({} if status == point.status or {status, point.status} == {"covered", "partly"} else {"evidence": []})
        )
        for point, status, share in zip(result.key_points, statuses, shares, strict=True)
    ]
    unchanged = list(statuses) == [point.status for point in result.key_points]
    label = grader.label_for(score, statuses) or (result.label if unchanged else "irrelevant")
    update = {"score": score, "label": label, "key_points": points, "needs_review": False, "review_reason": None}
    return result.model_copy(update=update | ({"misconceptions": []} if score == 1 else {}))
