"""How a class did. Most of it is read from the summaries that `ledger` keeps, so it stays quick in a large one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Select, Text, cast, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from lti_tool.attempts import ledger
from lti_tool.review.clustering import Signature
from lti_tool.review.queue import MAX_GROUP
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Attempt, Progress, Question, Quiz

WRONG_TEXTS_READ = 400
WRONG_GROUPS_SHOWN = 8


@dataclass
class PointStats:
    question: Question
    text: str
    students: int
    """With a judged answer to its question, whether or not it was judged on this point."""
    first: Counter[str] = field(default_factory=Counter)
    """How many students had each of `ledger.CODES` on their first try."""
    last: Counter[str] = field(default_factory=Counter)

    @property
    def lacking(self) -> tuple[int, int]:
        """How many students missed or contradicted it on their first try, then how many nearly made it."""
        return self.first["m"] + self.first["x"], self.first["p"]


@dataclass(frozen=True)
class Gain:
    """Means, from 0 to 1."""

    answered: int
    score: float | None
    retried: int
    first: float | None
    """Of those who tried more than once, as `last` is."""
    last: float | None


@dataclass
class WrongAnswers:
    signature: Signature
    count: int = 0
    texts: list[tuple[str, str]] = field(default_factory=list)
    """The commonest first, each with the ids of as many of its attempts as can be marked together."""


def key_points(db: Session, link: Link, questions: Sequence[Question]) -> list[PointStats]:
    """The present ones, those that most students lacked first. A point is the same in any version that has its text."""
    texts = {
        ledger.points_key(wordings): wordings
        for question in questions
        for version in question.versions
        for each in version.spec.rubrics
        for wordings in [[point.text for point in each.key_points]]
    }
    by_id = {question.id: question for question in questions}
    figures: dict[tuple[int, str], PointStats] = {}
    columns = Progress.question_id, Progress.first_verdicts, Progress.last_verdicts
    query = (
        select(*columns, func.count()).where(*ledger.of_class(link, questions)).group_by(*columns).order_by(*columns)
    )
    rows, judged = db.execute(query).all(), Counter[int]()
    for question_id, first, last, count in rows:
        judged[question_id] += count if first or last else 0
    present = {question.id: question.current.point_texts for question in questions}
    for question_id, first, last, count in rows:
        for which, verdicts in (("first", first), ("last", last)):
            key, _, codes = verdicts.partition(":")
            for text, code in zip(texts.get(key, ()), codes, strict=False):
                if text in present[question_id]:
                    empty = PointStats(by_id[question_id], text, judged[question_id])
                    getattr(figures.setdefault((question_id, text), empty), which)[code] += count
    return sorted(figures.values(), key=lambda point: point.lacking, reverse=True)


def gains(db: Session, link: Link, quiz: Quiz) -> dict[int, Gain]:
    """By question id."""
    retried = (Progress.answers > 1) & Progress.first_score.is_not(None)

    def of_retries(column: InstrumentedAttribute) -> ColumnElement:
        return func.avg(column).filter(retried)

    figures = func.count().filter(Progress.answers > 0), func.avg(Progress.score), func.count().filter(retried)
    query = select(Progress.question_id, *figures, of_retries(Progress.first_score), of_retries(Progress.last_score))
    rows = db.execute(query.where(*ledger.of_class(link, quiz.questions)).group_by(Progress.question_id))
    return defaultdict(lambda: Gain(0, None, 0, None, None), {row[0]: Gain(*row[1:]) for row in rows})


def scores(db: Session, link: Link, questions: Sequence[Question]) -> list[float]:
    """Each scored student's share, from 0 to 1, of these questions' marks. An answer that waits is not a zero."""
    query = select(func.sum(Progress.score * Question.marks)).select_from(Progress).join(Question)
    query = query.where(*ledger.of_class(link, questions), Progress.score.is_not(None)).group_by(Progress.person_id)
    query = query.where(Progress.person_id.not_in(_unscored(link, questions)))
    possible = sum(question.marks for question in questions)
    return [earned / possible for earned in db.scalars(query) if earned is not None]


def unscored(db: Session, link: Link, questions: Sequence[Question]) -> int:
    """How many students `scores` leaves out because an answer of theirs is held, or is still being marked."""
    return db.scalars(select(func.count()).select_from(_unscored(link, questions).subquery())).one()


def _unscored(link: Link, questions: Sequence[Question]) -> Select:
    waiting = *ledger.of_class(link, questions), Progress.waiting, Progress.score.is_(None)
    return select(Progress.person_id).where(*waiting).distinct().correlate(None)


def histogram(shares: Iterable[float]) -> list[int]:
    """By tenths, with full marks on their own."""
    counts = Counter(int(share * 10 + 1e-4) for share in shares)
    return [counts[tenths] for tenths in range(11)]


def wrong_answers(db: Session, link: Link, question: Question) -> list[WrongAnswers]:
    """Answers, from any try, that earned under half marks, where two or more are alike."""
    wrong = func.coalesce(Attempt.staff_score, Attempt.score) < 0.5
    ids = func.aggregate_strings(cast(Attempt.id, Text), ",")
    query = select(Attempt.text, func.count(), ids).join(Progress)
    query = query.where(*ledger.of_class(link, [question]), wrong).group_by(Attempt.text)
    query = query.order_by(func.count().desc(), func.length(Attempt.text), func.min(Attempt.id))
    groups: list[WrongAnswers] = []
    for text, count, attempt_ids in db.execute(query.limit(WRONG_TEXTS_READ)):
        signature = Signature.of(text)
        if (group := next((each for each in groups if each.signature.similar_to(signature)), None)) is None:
            groups.append(group := WrongAnswers(signature))
        group.count += count
        group.texts.append((text, ",".join(attempt_ids.split(",")[:MAX_GROUP])))
    return sorted((each for each in groups if each.count > 1), key=lambda each: -each.count)[:WRONG_GROUPS_SHOWN]
