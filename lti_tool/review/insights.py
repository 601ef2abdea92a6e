"""How a class did. Most of it is read from the summaries that `ledger` keeps, so it stays quick in a large one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from sqlalchemy import Select, Text, cast, func, select
from sqlalchemy.orm import Session

from lti_tool.attempts import ledger
from lti_tool.authoring import quizzes
from lti_tool.review.clustering import Signature
from lti_tool.review.queue import MAX_GROUP
from lti_tool.review.scope import Scope
from lti_tool.tables.quizzes import Attempt, Progress, Question, QuestionVersion

WRONG_TEXTS_READ = 400
WRONG_GROUPS_SHOWN = 8


@dataclass
class PointStats:
    question: Question
    version: QuestionVersion
    """The current one, which `question.current` would load all the others to find."""
    text: str
    students: int
    """With a judged answer to its question, whether or not it was judged on this point."""
    first: Counter[str] = field(default_factory=Counter)
    """How many students had each of `ledger.CODES` on their first try."""
    last: Counter[str] = field(default_factory=Counter)

    @property
    def still_lacked(self) -> bool:
        return any(self.last[code] for code in "mxp")

    @property
    def lacking(self) -> tuple[int, int, int]:
        """How many still miss or contradict it, how many only nearly make it, and how many lacked it at first."""
        return self.last["m"] + self.last["x"], self.last["p"], self.first["m"] + self.first["x"]


@dataclass
class Gain:
    """Both counts take a student once for each question."""

    answered: int = 0
    retried: int = 0
    first_sum: float = 0
    """Of the scores of those who tried more than once, as `last_sum` is."""
    last_sum: float = 0


@dataclass(frozen=True)
class Scores:
    """Shares of the marks, from 0 to 1. An answer that waits is not a zero: it leaves its quiz out for that student."""

    of_students: list[float]
    """Each over the quizzes in which they have a score."""
    quiz_means: dict[int, float]
    """By link id."""
    waiting: int
    """Students with an answer that is held, or is still being marked."""
    gains: dict[int, Gain]
    """By `Part.key`."""

    @property
    def mean(self) -> float | None:
        return fmean(self.of_students) if self.of_students else None


@dataclass
class WrongAnswers:
    signature: Signature
    count: int = 0
    texts: list[tuple[str, str]] = field(default_factory=list)
    """The commonest first, each with the ids of as many of its attempts as can be marked together."""


def key_points(db: Session, scope: Scope) -> list[list[PointStats]]:
    """The present ones, those that are most lacked first. A point is the same in any version that has its text.

    Each list has one point's figures for each time that its question was asked.
    """
    questions = scope.questions(db)
    current = quizzes.current_versions(db, [question.id for question in questions])
    columns = Progress.link_id, Progress.question_id, Progress.first_verdicts, Progress.last_verdicts
    verdicts = defaultdict(list)
    for _, question_id, *row in db.execute(select(*columns, func.count()).where(*scope.work).group_by(*columns)):
        verdicts[question_id].append(row)
    askings = defaultdict(list)
    for question in questions:
        for point in _point_stats(question, current[question.id], verdicts[question.id]):
            askings[current[question.id].spec.question, point.text].append(point)

    def lacking(asked: list[PointStats]) -> list[int]:
        return [sum(counts) for counts in zip(*(point.lacking for point in asked), strict=True)]

    return sorted(askings.values(), key=lacking, reverse=True)


def _point_stats(question: Question, current: QuestionVersion, rows: Sequence[Sequence]) -> list[PointStats]:
    """Each row has first verdicts, last verdicts, and how many students had them."""
    tries, judged = Counter[tuple[str, str]](), 0
    for first, last, count in rows:
        tries["first", first] += count
        tries["last", last] += count
        judged += count if first or last else 0
    texts = _point_texts([current])
    stats = {text: PointStats(question, current, text, judged) for points in texts.values() for text in points}
    if any(verdicts.partition(":")[0] not in texts for _, verdicts in tries if verdicts):
        texts = _point_texts(question.versions)
    for (which, verdicts), count in tries.items():
        key, _, codes = verdicts.partition(":")
        for text, code in zip(texts.get(key, ()), codes, strict=False):
            if text in stats:
                getattr(stats[text], which)[code] += count
    return [point for point in stats.values() if point.first or point.last]


def _point_texts(versions: Sequence[QuestionVersion]) -> dict[str, list[str]]:
    """Each rubric's, by its `ledger.points_key`."""
    rubrics = ([point.text for point in each.key_points] for version in versions for each in version.spec.rubrics)
    return {ledger.points_key(texts): texts for texts in rubrics}


def scores(db: Session, scope: Scope) -> Scores:
    """In one pass, since a course has tens of thousands of rows."""
    retried = (Progress.answers > 1) & Progress.first_score.is_not(None)
    query: Select = select(
        *(Progress.link_id, Progress.person_id, scope.part_key.label("part")),
        func.sum(Progress.score * Question.marks),
        func.count().filter(Progress.waiting & Progress.score.is_(None)),
        *(func.count().filter(each) for each in (Progress.answers > 0, retried)),
        *(func.sum(each).filter(retried) for each in (Progress.first_score, Progress.last_score)),
    ).join(Progress.question)
    query = query.where(*scope.work).group_by(
        Progress.link_id, Progress.person_id, *([] if scope.whole_course else [scope.part_key])
    )
    earned, waiting, gains = defaultdict[tuple[int, int], float](float), set(), defaultdict[int, Gain](Gain)
    for link_id, person_id, part, marks, waits, answered, retries, first, last in db.execute(query):
        if marks is not None:
            earned[link_id, person_id] += marks
        if waits:
            waiting.add((link_id, person_id))
        gain = gains[part]
        gain.answered, gain.retried = gain.answered + answered, gain.retried + retries
        gain.first_sum, gain.last_sum = gain.first_sum + (first or 0), gain.last_sum + (last or 0)
    possible = {part.key: part.marks for part in replace(scope, whole_course=True).parts(db)}
    by_student, by_quiz = defaultdict(list), defaultdict(list)
    for (link_id, person_id), marks in earned.items():
        if (link_id, person_id) not in waiting:
            by_student[person_id].append((marks, possible[link_id]))
            by_quiz[link_id].append(marks / possible[link_id])
    shares = [sum(marks for marks, _ in each) / sum(out_of for _, out_of in each) for each in by_student.values()]
    means = {link_id: fmean(each) for link_id, each in by_quiz.items()}
    return Scores(shares, means, len({person_id for _, person_id in waiting}), gains)


def histogram(shares: Iterable[float]) -> list[int]:
    """By tenths, with full marks on their own."""
    counts = Counter(int(share * 10 + 1e-4) for share in shares)
    return [counts[tenths] for tenths in range(11)]


def wrong_answers(db: Session, scope: Scope) -> list[WrongAnswers]:
    """Answers to its one question, from any try, that earned under half marks, where two or more are alike."""
    wrong = func.coalesce(Attempt.staff_score, Attempt.score) < 0.5
    ids = func.aggregate_strings(cast(Attempt.id, Text), ",")
    query = select(Attempt.text, func.count(), ids).join(Progress)
    query = query.where(*scope.work, wrong).group_by(Attempt.text)
    query = query.order_by(func.count().desc(), func.length(Attempt.text), func.min(Attempt.id))
    groups: list[WrongAnswers] = []
    for text, count, attempt_ids in db.execute(query.limit(WRONG_TEXTS_READ)):
        signature = Signature.of(text)
        if (group := next((each for each in groups if each.signature.similar_to(signature)), None)) is None:
            groups.append(group := WrongAnswers(signature))
        group.count += count
        group.texts.append((text, ",".join(attempt_ids.split(",")[:MAX_GROUP])))
    return sorted((each for each in groups if each.count > 1), key=lambda each: -each.count)[:WRONG_GROUPS_SHOWN]
