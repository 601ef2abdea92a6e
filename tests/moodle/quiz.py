"""Moodle's Quiz, as a teacher and a student use it."""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

from tests.moodle.site import Visitor, query

RIGHT_CHOICE = "Zero degrees Celsius"


class Bank(NamedTuple):
    place: dict[str, str]
    """The parameters that open it."""
    category: str


@cache
def course_bank(teacher, course):
    """From Moodle 5.0 a course's question bank is an activity, which has to be added."""
    place = {"courseid": course}
    page = teacher.go("question/edit.php", **place)
    if "question/banks.php" in page.url:
        link = page.locator("#region-main a[href*='mod/qbank/view.php']").first
        if link.count():
            teacher.press(link)
        else:
            teacher.go("course/modedit.php", add="qbank", course=course, section=0)
            teacher.fill({"name": "Shared questions"})
            teacher.press("Save and display")
        place = {"cmid": query(page.url, "cmid")}
    return Bank(place, page.locator("form[action*=addquestion] [name=category]").first.input_value())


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

    @property
    def bank(self):
        return course_bank(self.teacher, self.course)

    def begin_question(self, qtype, name, text):
        """Opens the form of a new question, in the course's question bank, that will be added to this quiz."""
        where = self.bank.place | {"category": self.bank.category, "returnurl": f"/mod/quiz/edit.php?cmid={self.id}"}
        self.teacher.go("question/bank/editquestion/question.php", qtype=qtype, **where)
        self.teacher.fill({"name": name, "questiontext[text]": text})

    def save_question(self):
        page = self.teacher.page
        is_new = page.locator("form.mform [name=id]").input_value() in ("", "0")
        self.teacher.press(page.locator("#id_submitbutton"))
        assert "mod/quiz/edit.php" in page.url, page.locator(".invalid-feedback").all_inner_texts()
        if is_new:
            add = {"cmid": self.id, "addquestion": query(page.url, "lastchanged"), "sesskey": self.teacher.sesskey}
            page.request.get(f"{self.teacher.url}/mod/quiz/edit.php", params=add, max_redirects=0)

    def add_question(self, qtype, name, text, fields):
        self.begin_question(qtype, name, text)
        self.teacher.fill(fields)
        self.save_question()

    def add_multiple_choice(self):
        choices = {"answer[0][text]": RIGHT_CHOICE, "fraction[0]": "1.0", "answer[1][text]": "Four degrees Celsius"}
        self.add_question("multichoice", "Freezing point", "At what temperature does pure water freeze?", choices)

    def open_question(self):
        """The form of the first question."""
        page = self.teacher.go("mod/quiz/edit.php", cmid=self.id)
        page.goto(page.locator("li.slot a[href*=editquestion]").first.get_attribute("href"))
        self.teacher.check_page()
        return page

    def edit_question(self, fields):
        """Saves a new version of the first question."""
        self.open_question()
        self.teacher.fill(fields)
        self.save_question()

    def change(self, settings):
        self.teacher.go("course/modedit.php", update=self.id)
        self.teacher.fill(settings)
        self.teacher.press("Save and display")

    def duplicate(self):
        arguments = {"action": "cm_duplicate", "courseid": self.course, "ids": [self.id]}
        call = {"index": 0, "methodname": "core_courseformat_update_course", "args": arguments}
        address = f"{self.teacher.url}/lib/ajax/service.php?sesskey={self.teacher.sesskey}"
        (reply,) = self.teacher.page.request.post(address, data=[call]).json()
        assert not reply["error"], reply

    def exported_questions(self):
        """The Keymark questions of the course's bank, from a Moodle XML export."""
        page = self.teacher.go("question/bank/exportquestions/export.php", **self.bank.place)
        page.get_by_label("Moodle XML format").first.check()
        with page.expect_download() as download:
            page.get_by_role("button", name="Export questions to file").click()  # The next page may never load.
        return ElementTree.parse(download.value.path()).findall("question[@type='keymark']")

    def import_questions(self, questions, folder):
        path = folder / "questions.xml"
        path.write_bytes(b"<quiz>%s</quiz>" % b"".join(ElementTree.tostring(each, "utf-8") for each in questions))
        page = self.teacher.go("question/bank/importquestions/import.php", **self.bank.place)
        page.get_by_label("Moodle XML format").first.check()
        self.teacher.upload(path)
        self.teacher.press(page.locator("#id_submitbutton"))

    def start(self, student):
        student.go("mod/quiz/view.php", id=self.id)
        student.press(student.page.get_by_role("button", name=re.compile("Attempt quiz|Re-attempt quiz")))
        return Attempt(student, query(student.page.url, "attempt"))

    def submit(self, student, answer):
        attempt = self.start(student)
        attempt.type(answer)
        attempt.finish()
        return attempt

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

    def teach(self, attempt, share):
        """Makes the first answer an example, or with "" no longer one. Its own mark stays as it is."""
        page = self.teacher.go("mod/quiz/comment.php", attempt=attempt.id, slot=1)
        page.get_by_role("combobox", name="Similar answers earn").select_option(share)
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

    @property
    def mark(self):
        """Out of 1."""
        return float(re.search(r"Mark (\S+) out of", self.review().locator(".info .grade").inner_text())[1])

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
