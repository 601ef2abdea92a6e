"""Moodle's Quiz, as a teacher and a student use it."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

from tests.moodle.site import Visitor, query

RIGHT_CHOICE = "Zero degrees Celsius"


@dataclass
class Quiz:
    course: str
    name: str
    id: str
    teacher: Visitor

    @classmethod
    def create(cls, teacher, course, name, behaviour, settings=None):
        teacher.go("course/modedit.php", add="quiz", course=course, section=1)
        teacher.fill({"name": name, "preferredbehaviour": behaviour, "shuffleanswers": 0, "questionsperpage": 0})
        teacher.fill(settings or {})
        teacher.press("Save and display")
        return cls(course, name, query(teacher.page.url, "id"), teacher)

    @classmethod
    def find(cls, teacher, course, name):
        link = teacher.go("mod/quiz/index.php", id=course).get_by_role("link", name=name, exact=True).last
        return cls(course, name, query(link.get_attribute("href"), "id"), teacher)

    def begin_question(self, qtype, name, text):
        """Opens the form of a new question, in the course's question bank, that will be added to this quiz."""
        page = self.teacher.go("question/edit.php", courseid=self.course)
        category = page.locator("form[action*=addquestion] [name=category]").first.input_value()
        where = {"cmid": self.id, "category": category, "appendqnumstring": "addquestion"}
        where["returnurl"] = f"/mod/quiz/edit.php?cmid={self.id}"
        self.teacher.go("question/bank/editquestion/question.php", qtype=qtype, **where)
        self.teacher.fill({"name": name, "questiontext[text]": text})

    def save_question(self):
        self.teacher.press(self.teacher.page.locator("#id_submitbutton"))
        assert "mod/quiz/edit.php" in self.teacher.page.url, self.teacher.page.locator(
            ".invalid-feedback"
        ).all_inner_texts()

    def add_question(self, qtype, name, text, fields):
        self.begin_question(qtype, name, text)
        self.teacher.fill(fields)
        self.save_question()

    def add_multiple_choice(self):
        choices = {"answer[0][text]": RIGHT_CHOICE, "fraction[0]": "1.0", "answer[1][text]": "Four degrees Celsius"}
        self.add_question("multichoice", "Freezing point", "At what temperature does pure water freeze?", choices)

    def edit_question(self, fields):
        """Saves a new version of the first question."""
        page = self.teacher.go("mod/quiz/edit.php", cmid=self.id)
        page.goto(page.locator("li.slot a[href*=editquestion]").first.get_attribute("href"))
        self.teacher.fill(fields)
        self.save_question()

    def change(self, settings):
        self.teacher.go("course/modedit.php", update=self.id)
        self.teacher.fill(settings)
        self.teacher.press("Save and display")

    def duplicate(self):
        self.teacher.go("course/mod.php", duplicate=self.id, sesskey=self.teacher.sesskey)

    def exported_questions(self):
        """The Keymark questions of the course's bank, from a Moodle XML export."""
        page = self.teacher.go("question/bank/exportquestions/export.php", courseid=self.course)
        page.get_by_label("Moodle XML format").first.check()
        self.teacher.press("Export questions to file")
        exported = page.request.get(page.get_by_role("link", name="click here").get_attribute("href"))
        return ElementTree.fromstring(exported.body()).findall("question[@type='keymark']")

    def import_questions(self, path):
        page = self.teacher.go("question/bank/importquestions/import.php", courseid=self.course)
        page.get_by_label("Moodle XML format").first.check()
        self.teacher.upload(path)
        self.teacher.press(page.locator("#id_submitbutton"))

    def start(self, student):
        student.go("mod/quiz/view.php", id=self.id)
        student.press(student.page.get_by_role("button", name=re.compile("Attempt quiz|Re-attempt quiz")))
        return Attempt(student, query(student.page.url, "attempt"))

    def regrade(self):
        self.teacher.go("mod/quiz/report.php", id=self.id, mode="overview")
        page = self.teacher.go(
            "mod/quiz/report.php", id=self.id, mode="overview", regrade=1, sesskey=self.teacher.sesskey
        )
        assert "Regrade completed" in page.content()

    def override(self, attempt, slot, mark):
        self.teacher.go("mod/quiz/comment.php", attempt=attempt.id, slot=slot)
        self.teacher.page.locator("input[name$='-mark']").fill(str(mark))
        self.teacher.press("Save")

    def grade(self, student):
        """Out of 10."""
        return self.teacher.grade(self.course, self.name, student)


@dataclass
class Attempt:
    student: Visitor
    id: str

    @classmethod
    def last(cls, quiz, student):
        link = student.go("mod/quiz/view.php", id=quiz.id).locator("a[href*='review.php']").first
        return cls(student, query(link.get_attribute("href"), "attempt"))

    @property
    def question(self):
        """The Keymark question on the student's present page."""
        return self.student.page.locator(".que.keymark").first

    def type(self, answer):
        self.question.locator("textarea").fill(answer)

    def check(self, answer):
        self.type(answer)
        self.press("Check")

    def press(self, label):
        self.student.press(self.question.get_by_role("button", name=label))

    def choose_rightly(self):
        self.student.page.get_by_label(RIGHT_CHOICE).check()

    def finish(self):
        student = self.student
        student.press("Finish attempt")
        student.settle()
        student.page.get_by_role("button", name="Submit all and finish").click()
        student.press(student.page.get_by_role("dialog").get_by_role("button", name="Submit all and finish"))

    def review(self, visitor=None):
        page = (visitor or self.student).go("mod/quiz/review.php", attempt=self.id)
        return page.locator(".que.keymark").first
