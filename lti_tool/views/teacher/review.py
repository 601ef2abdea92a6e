"""The review queue, marking chosen answers, and the heat map behind a mark."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast, get_args

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

import grader
from lti_tool.attempts import ledger
from lti_tool.attempts.standing import Reason, Standing
from lti_tool.authoring import quizzes
from lti_tool.errors import Refused
from lti_tool.grading import examples
from lti_tool.review import queue
from lti_tool.tables.courses import Person
from lti_tool.tables.quizzes import Attempt, Quiz
from lti_tool.views.access import audit, close_db, db, launch, link
from lti_tool.views.formats import counted, number
from lti_tool.views.receipts import done
from lti_tool.views.teacher.common import blueprint, form_score, ids, name_of, student_url, this_quiz
from lti_tool.views.teacher.editor import consult

HEAT_MAP_WORDS = 40


@blueprint.get("/review")
def next_group() -> str:
    quiz = this_quiz()
    group = queue.take(db, link(), quiz, launch.person_id)
    db.commit()
    return _page(quiz, group, "queue")


@blueprint.get("/answers")
def answers() -> str:
    """The same form for answers that staff have picked, in or out of the queue."""
    quiz = this_quiz()
    return _page(quiz, queue.find(db, link(), quiz, ids("shown")), request.args.get("back", "queue"))


@blueprint.post("/review")
def settle() -> ResponseReturnValue:
    quiz, form = this_quiz(), request.form
    shown, back = queue.find(db, link(), quiz, ids("shown")), form.get("back", "queue")
    if "skip" in form:
        queue.skip(db, shown, launch.person_id)
        db.commit()
        return redirect(url_for(".next_group"), 303)
    chosen, question = ids("answer"), shown[0].progress.question
    if not (ticked := [attempt for attempt in shown if attempt.id in chosen]):
        raise Refused("Tick at least one answer.")
    stamps = {stamp for stamp in form.get("seen_answers", "").split() if stamp.partition(":")[0] in map(str, chosen)}
    decision = queue.ReviewDecision(_statuses(shown[0]), form_score(question), form.get("comment", ""), "teach" in form)
    queue.settle(db, ticked, queue.GroupStamps(form.get("seen_question"), stamps), decision, launch.person_id)
    for attempt in ticked:
        given = f"{(attempt.staff_score or 0) * question.marks:g} of {question.marks:g}"
        audit("Override", f"{name_of(question)}, try {attempt.number}: {given}", person_id=attempt.progress.person_id)
    if back == "student":
        return done("Saved.", student_url(ticked[0].progress.person_id, question))
    message = f"Saved {counted(len(ticked), 'answer')}."
    if ended := sum(Standing(quiz, question, attempt.progress).cut_short for attempt in ticked):
        who = counted(ended, "student has", "students have")
        message += f" {who} seen the model answer, and can answer again only if you give them more tries."
    saved = ",".join(str(attempt.id) for attempt in ticked)
    return done(message, url_for(".next_group", saved=saved, taught=question.id if decision.teach else None))


@blueprint.get("/answers/<int:attempt_id>/mark")
def running_mark(attempt_id: int) -> dict[str, str]:
    """What the verdicts chosen so far add up to. The page asks, so that it shows the mark that saving would give."""
    [attempt] = queue.find(db, link(), this_quiz(), [attempt_id])
    result = queue.corrected(attempt, _statuses(attempt))
    return {"mark": number((result.score or 0) * attempt.progress.question.marks if result else None)}


def _statuses(attempt: Attempt) -> list[grader.Status]:
    chosen = (request.values.get(f"point-{place}") for place in range(len(ledger.points_of(attempt))))
    return [cast(grader.Status, each) for each in chosen if each in get_args(grader.Status)]


def _page(quiz: Quiz, group: Sequence[Attempt], back: str) -> str:
    """Answers with the same words and the same mark share one line."""
    lines = defaultdict(list)
    for attempt in group:
        lines[attempt.text, attempt.staff_score, attempt.staff_comment].append(attempt)
    person_ids = {each for attempt in group for each in (attempt.progress.person_id, attempt.staff_id)}
    return render_template(
        "teacher/review.html",
        quiz=quiz,
        group=group,
        lines=list(lines.values()),
        standings={attempt.id: Standing(quiz, attempt.progress.question, attempt.progress) for attempt in group},
        people={person.id: person for person in db.scalars(select(Person).where(Person.id.in_(person_ids - {None})))},
        rubric=queue.rubric_of(group[0]) if group else None,
        back=back,
        question_stamp=group and queue.question_stamp(group[0].progress.question),
        retired=group and queue.retired_points(group[0]),
        teaches=bool(examples.taught_by(db, group)),
        saved=ids("saved"),
        taught=next(iter(ids("taught")), None),
    )


@blueprint.get("/answers/<int:attempt_id>/alignment")
def alignment(attempt_id: int) -> str:
    [attempt] = queue.find(db, link(), this_quiz(), [attempt_id])
    rubric, text = attempt.version.spec, attempt.text
    if (judged := queue.rubric_of(attempt)) and judged.reference is not None:
        rubric = rubric.model_copy(update={"key_points": judged.key_points, "groups": judged.groups})
    close_db()
    maps = [grader.Alignment(**each) for each in consult("align", rubric, text).value]
    return render_template("teacher/_alignment.html", maps=[(each, _strongest(each)) for each in maps])


def _strongest(alignment: grader.Alignment) -> list[int]:
    """The places of the answer's words that draw the most attention, in order."""
    places = range(len(alignment.answer_words))
    ranked = sorted(places, key=lambda place: -max((row[place] for row in alignment.weights), default=0))
    return sorted(ranked[:HEAT_MAP_WORDS])


@blueprint.app_template_global()
def review_counts() -> dict[Reason, int]:
    quiz = quizzes.of_link(db, launch.link)
    return queue.counts(db, link(), quiz) if quiz else {}
