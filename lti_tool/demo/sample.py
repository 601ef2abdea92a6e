"""The demo's course, people and quiz."""

from sqlalchemy.orm import Session

from grader import Group, KeyPoint, Question, Reference
from lti_tool import courses
from lti_tool.authoring import quizzes
from lti_tool.authoring.quizzes import QuestionDraft, QuizDraft
from lti_tool.demo import simulated
from lti_tool.demo.lms import Lms
from lti_tool.demo.records import Tool
from lti_tool.lti import deep_linking
from lti_tool.tables.courses import Link
from lti_tool.tables.platforms import Platform
from lti_tool.tables.quizzes import Quiz

ICE = Question(
    question="Why does ice float on water?",
    references=[
        Reference(
            text="Ice is less dense than liquid water, because hydrogen bonds hold its molecules in an open lattice."
        )
    ],
    key_points=[
        KeyPoint(text="Ice is less dense than liquid water.", hint="Compare the mass of equal volumes."),
        KeyPoint(
            text="Hydrogen bonds hold the molecules in an open lattice.",
            hint="What keeps the molecules apart when water freezes?",
        ),
    ],
)
GLUCOSE = Question(
    question="How does the body bring blood sugar back down after a meal?",
    references=[
        Reference(
            text="The pancreas releases insulin. Insulin makes cells take up glucose from the blood, "
            "and the liver stores glucose as glycogen."
        )
    ],
    key_points=[
        KeyPoint(text="The pancreas releases insulin.", hint="Name the organ and its hormone."),
        KeyPoint(text="Cells take up glucose from the blood.", hint="Where does the sugar go?"),
        KeyPoint(text="The liver stores glucose as glycogen.", hint="What happens to the surplus?"),
    ],
)
DISSOLVING = Question(
    question="Give any two ways to make sugar dissolve faster in water.",
    references=[Reference(text="Heat the water, stir the mixture, or crush the sugar into smaller pieces.")],
    key_points=[
        KeyPoint(text="Heat the water.", group="ways", hint="Think of tea."),
        KeyPoint(text="Stir the mixture.", group="ways", hint="What is the spoon for?"),
        KeyPoint(text="Crush the sugar into smaller pieces.", group="ways", hint="Think of surface area."),
    ],
    groups=[Group(id="ways", needed=2)],
)
QUIZ = QuizDraft(
    title="Everyday science",
    questions=[
        QuestionDraft(marks=2, rubric=ICE),
        QuestionDraft(marks=6, rubric=GLUCOSE),
        QuestionDraft(marks=2, rubric=DISSOLVING),
    ],
)
REVISION = QuizDraft(title="Revision", questions=QUIZ.questions[:2])


def add_sample_course(lms: Lms, tool: Tool, db: Session, platform: Platform) -> None:
    """Leaves the LMS and the tool as they would be had the teacher added the quizzes and a class answered them."""
    course = lms.add_course("Introduction to Science", "SCI 101")
    lms.add_user("Demo Student", course)
    lms.add_user("Demo Peer", course)
    teacher = lms.add_user("Demo Teacher", course, "Instructor")
    lms.add_user("Demo Admin", admin=True)
    known = courses.course_for(db, platform, course.id, course.title)
    known.deployment, known.scopes = tool.deployment_id, tool.scopes

    def place(draft: QuizDraft, grading: str) -> tuple[Link, Quiz]:
        quiz = quizzes.create(db, known, draft)
        request: dict = {"accept_presentation_document_targets": []}
        item = deep_linking.item(request, tool.launch_url, quiz.title, quiz.content_id, grading)
        activity = lms.add_activity(course, tool, item)
        link = Link(course=known, lms_id=activity.id, title=quiz.title, content_id=quiz.content_id, quiz_id=quiz.id)
        column = lms.column_of(activity)
        link.grading, link.line_item_url = grading, lms.line_item_url(course.id, column) if column else ""
        db.add(link)
        db.flush()
        return link, quiz

    people, (link, quiz) = simulated.enrol(lms, course, db, known, teacher), place(QUIZ, "activity")
    simulated.add_answers(db, link, quiz, people)
    simulated.add_marked_answers(db, quiz)
    simulated.add_answers(db, *place(REVISION, "none"), people[: len(people) // 2], revising=True)
