"""The question bank: every question in a course's quizzes, to search and to reuse."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import or_, select
from sqlalchemy.orm import Session, contains_eager, lazyload

from lti_tool import courses
from lti_tool.authoring import quizzes
from lti_tool.tables.courses import Course, Launch
from lti_tool.tables.quizzes import Question, QuestionVersion, Quiz
from lti_tool.tables.search import fold, words

PAGE_SIZE = 50


@dataclass(frozen=True)
class Entry:
    question: Question
    version: QuestionVersion

    @property
    def answers(self) -> list[str]:
        """Its model answers, then any key points that the teacher wrote."""
        return [each["text"] for kind in ("references", "key_points") for each in self.version.content.get(kind, ())]

    def matches(self, wanted: Sequence[str]) -> bool:
        text = fold("\n".join([self.question.quiz.title, self.version.content["question"], *self.answers])) or ""
        return all(word in text for word in wanted)


def sources(db: Session, launch: Launch) -> Sequence[Course]:
    """The courses whose questions this person may take: the launch's, then the others that they teach."""
    theirs = or_(Course.id == launch.course_id, Course.id.in_(courses.taught_by(launch.person_id)))
    return db.scalars(select(Course).where(theirs).order_by(Course.id != launch.course_id, Course.id.desc())).all()


def search(db: Session, within: Sequence[Course], text: str) -> list[Entry]:
    """Those with every word of `text`, the newest quiz first. Their texts are in JSON, which SQL cannot fold."""
    query = select(Question).join(Question.quiz).where(Quiz.course_id.in_([each.id for each in within]))
    query = query.where(~Question.removed).order_by(Quiz.id.desc(), Question.position)
    questions = db.scalars(query.options(contains_eager(Question.quiz), lazyload(Question.versions))).all()
    current, wanted = quizzes.current_versions(db, [question.id for question in questions]), words(text)
    entries = (Entry(question, current[question.id]) for question in questions)
    return [entry for entry in entries if entry.matches(wanted)]
