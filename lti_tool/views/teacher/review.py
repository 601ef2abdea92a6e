"""The review queue, marking chosen answers, and the heat map behind a mark."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast, get_args

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

import grader
from lti_tool.attempts import ledger
from lti_tool.attempts.standing import Standing
from lti_tool.errors import Refused
from lti_tool.i18n import gettext, ngettext
from lti_tool.review import comments, queue
from lti_tool.tables.courses import Person
from lti_tool.tables.quizzes import Attempt
from lti_tool.views.access import audit, close_db, db, launch
from lti_tool.views.formats import number
from lti_tool.views.receipts import done
from lti_tool.views.teacher.common import blueprint, form_score, ids, name_of, student_url, this_scope
from lti_tool.views.teacher.editor import consult

HEAT_MAP_WORDS = 40


@blueprint.get("/review")
def next_group() -> str:
    group = queue.take(db, this_scope(), launch.person_id)
    db.commit()
    return _page(group, "queue")


@blueprint.get("/answers")
def answers() -> str:
    """The same form for answers that staff have picked, in or out of the queue."""
    return _page(queue.find(db, launch.course_id, ids("shown")), request.args.get("back", "queue"))


@blueprint.post("/review")
def settle() -> ResponseReturnValue:
    form = request.form
    shown, back = queue.find(db, launch.course_id, ids("shown")), form.get("back", "queue")
    if "skip" in form:
        queue.skip(db, shown, launch.person_id)
        db.commit()
        return redirect(url_for(".next_group"), 303)
    chosen, question = ids("answer"), shown[0].progress.question
    if not (ticked := [attempt for attempt in shown if attempt.id in chosen]):
        raise Refused(gettext("Tick at least one answer."))
    stamps = {stamp for stamp in form.get("seen_answers", "").split() if stamp.partition(":")[0] in map(str, chosen)}
    decision = queue.ReviewDecision(_statuses(shown[0]), form_score(question), form.get("comment", ""), "teach" in form)
    queue.settle(db, ticked, queue.GroupStamps(form.get("seen_question"), stamps), decision, launch.person_id)
    for attempt in ticked:
        given = f"{(attempt.staff_score or 0) * question.marks:g} of {question.marks:g}"
        whose = attempt.progress.person_id, attempt.progress.link_id
        audit("Override", f"{name_of(question)}, try {attempt.number}: {given}", *whose)
    if back == "student":
        return done(gettext("Saved."), student_url(ticked[0].progress.person_id, question))
    message = ngettext("Saved %(num)s answer.", "Saved %(num)s answers.", len(ticked))
    if ended := sum(_standing(attempt).cut_short for attempt in ticked):
        message += " " + ngettext(
            "%(num)s student has seen the model answer, and can answer again only if you give them more tries.",
            "%(num)s students have seen the model answer, and can answer again only if you give them more tries.",
            ended,
        )
    saved = ",".join(str(attempt.id) for attempt in ticked)
    taught = question.id if queue.taught_by(db, ticked) else None
    return done(message, url_for(".next_group", saved=saved, taught=taught))


@blueprint.get("/answers/<int:attempt_id>/mark")
def running_mark(attempt_id: int) -> dict[str, str]:
    """What the verdicts chosen so far add up to. The page asks, so that it shows the mark that saving would give."""
    [attempt] = queue.find(db, launch.course_id, [attempt_id])
    result = queue.corrected(attempt, _statuses(attempt))
    return {"mark": number((result.score or 0) * attempt.progress.question.marks if result else None)}


def _statuses(attempt: Attempt) -> list[grader.Status]:
    chosen = (request.values.get(f"point-{place}") for place in range(len(ledger.points_of(attempt))))
    return [cast(grader.Status, each) for each in chosen if each in get_args(grader.Status)]


def _standing(attempt: Attempt) -> Standing:
    question = attempt.progress.question
    return Standing(question.quiz, question, attempt.progress)


def _page(group: Sequence[Attempt], back: str) -> str:
    """Answers with the same words and the same mark share one line. Students' names are loaded only if asked for."""
    lines = defaultdict(list)
    for attempt in group:
        lines[attempt.text, attempt.staff_score, attempt.staff_comment].append(attempt)
    named = back == "student" or g.carried.get("names") is not None
    person_ids = {
        each for attempt in group for each in (attempt.progress.person_id if named else None, attempt.staff_id)
    }
    return render_template(
        "teacher/review.html",
        named=named,
        comments=comments.offered(db, launch, [attempt.progress.question for attempt in group[:1]]),
        group=group,
        lines=list(lines.values()),
        standings={attempt.id: _standing(attempt) for attempt in group},
        people={person.id: person for person in db.scalars(select(Person).where(Person.id.in_(person_ids - {None})))},
        rubric=queue.rubric_of(group[0]) if group else None,
        back=back,
        question_stamp=group and queue.question_stamp(group[0].progress.question),
        retired=group and queue.retired_points(group[0]),
        teaches=bool(group and queue.taught_by(db, group)),
        saved=ids("saved"),
        taught=next(iter(ids("taught")), None),
    )


@blueprint.get("/answers/<int:attempt_id>/alignment")
def alignment(attempt_id: int) -> str:
    [attempt] = queue.find(db, launch.course_id, [attempt_id])
    rubric, text = attempt.version.spec, attempt.text
    if (judged := queue.rubric_of(attempt)) and judged.reference is not None:
        rubric = rubric.model_copy(update={"key_points": judged.key_points, "groups": judged.groups})
    close_db()
    maps = [grader.Alignment(**each) for each in consult("align", rubric, text).value]
    return render_template(
        "teacher/_alignment.html", question=attempt.version.spec, maps=[(each, _strongest(each)) for each in maps]
    )


def _strongest(alignment: grader.Alignment) -> list[int]:
    """The places of the answer's words that draw the most attention, in order."""
    places = range(len(alignment.answer_words))
    ranked = sorted(places, key=lambda place: -max((row[place] for row in alignment.weights), default=0))
    return sorted(ranked[:HEAT_MAP_WORDS])
