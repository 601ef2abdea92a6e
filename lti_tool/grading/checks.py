"""What a question's author is warned of on saving."""

from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

import grader
from lti_tool.jobs import background
from lti_tool.tables.quizzes import Question, QuestionVersion
from lti_tool.tables.teaching import BackgroundJob

if TYPE_CHECKING:
    from grader import Grader

FAILED = (
    "The grader failed each time it tried to read and check this question, so answers to it may need marking by hand. "
    "Shorten its model answers or key points, or save it again to retry. If it still fails, tell your administrator."
)
_UNSUITED = {"language": "is not in {}", "code": "looks like program code", "formula": "is mostly a formula"}
_OPEN_ENDED = ("your opinion", "do you think", "your own experience", "your favourite", "write an essay", "reflect on")
_ESSAY_WORDS = 150


def revise(db: Session, question: Question, rubric: grader.Question) -> None:
    """Make this the locked question's newest version, if it differs, and have that checked."""
    if question.current.spec != rubric:
        question.versions.append(QuestionVersion(content=rubric.model_dump(mode="json")))
        db.flush()
    elif FAILED not in question.current.warnings:
        return
    background.cancel(db, question, "check")
    background.add_checks(db, question.quiz_id, [question.current.id])


def step(db: Session, job: BackgroundJob, model: "Grader") -> bool:
    job.version.warnings = warnings(job.version.spec, model)
    model.grade(job.version.spec, [""])  # The worker keeps its work on the question, which spares the first student.
    return True


def warnings(rubric: grader.Question, model: "Grader") -> list[str]:
    """`rubric` has been read."""
    return _unsuited(rubric) or [*doubts(rubric), *_short_of_full_marks(rubric, model), *_weak_points(rubric)]


def doubts(rubric: grader.Question) -> list[str]:
    return [
        f"Keymark is unsure how to read {_model_answer(number, len(rubric.rubrics))}. Check its key points."
        for number, each in enumerate(rubric.rubrics, 1)
        if each.unsure
    ]


def _typed(text: str) -> str:
    return grader.unformatted(text).text


def _model_answer(number: int, count: int) -> str:
    return f"model answer {number}" if count > 1 else "the model answer"


def _unsuited(rubric: grader.Question) -> list[str]:
    texts = [each.text for each in rubric.references] or [each.text for each in rubric.key_points]
    language = grader.language_of(rubric)
    name = grader.language_name(language)
    if language not in grader.LANGUAGES:
        return [
            f"Keymark cannot mark {name}, so every answer will go to a person. If it is in another, set its language."
        ]
    reasons = (grader.suits(text, language) for text in texts)
    faults = [f"its model answer {_UNSUITED[reason].format(name)}" for reason in reasons if reason in _UNSUITED]
    if any(len(text.split()) > _ESSAY_WORDS for text in texts):
        faults.append(f"its model answer has more than {_ESSAY_WORDS} words")
    if any(phrase in rubric.question.lower() for phrase in _OPEN_ENDED):
        faults.append("it seems to ask for an opinion or an essay, which has no fixed key points")
    return [f"It may not suit automatic marking: {fault}." for fault in dict.fromkeys(faults)]


def _short_of_full_marks(rubric: grader.Question, model: "Grader") -> list[str]:
    """The grader takes a model answer's exact words on trust, so here it is not told that they are one."""
    if not rubric.key_points:
        return []
    unanswered = rubric.model_copy(update={"references": [], "derived": [], "language": grader.language_of(rubric)})
    results = model.grade(unanswered, [_typed(each.text) for each in rubric.references])
    found = []
    for number, result in enumerate(results, 1):
        if lacking := [point.text for point in result.key_points if point.required and point.status != "covered"]:
            name = _model_answer(number, len(results)).capitalize()
            points = ", ".join(f"“{_typed(text)}”" for text in lacking)
            found.append(
                f"{name} would not earn full marks in a student's words: Keymark does not find {points} in it. "
                "Reword the key point, or add another accepted wording."
            )
    return found


def _weak_points(rubric: grader.Question) -> list[str]:
    language = grader.language_of(rubric)
    asked = grader.content_stems(grader.split_words(grader.plain_question(rubric.question), language))
    found = []
    for point in (point for each in rubric.rubrics for point in each.key_points):
        text = _typed(point.text)
        if grader.content_stems(grader.split_words(text, language)) <= asked:
            found.append(f"The key point “{text}” only repeats the question, so copying that may earn it.")
        if (point.tolerance is not None or point.units_required) and not any(map(str.isdigit, point.text)):
            rule = "requires units" if point.tolerance is None else "has a tolerance"
            found.append(f"The key point “{text}” {rule} but has no number in figures.")
        for term in (term for term in point.key_terms if term.casefold() not in point.text.casefold()):
            found.append(f"The key point “{text}” does not hold its key term “{term}”, so that is not blanked.")
    return list(dict.fromkeys(found))
