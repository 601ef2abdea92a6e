"""A question with a picture and a formula, from the editor to the student's feedback, in a frame with no cookie."""

import base64

from playwright.sync_api import expect

from lti_tool.tables.courses import Launch
from tests.authoring.test_pictures import picture
from tests.browser.test_frames import no_framed_cookies, web  # noqa: F401
from tests.campus import HALF_RIGHT

PASTE = """async (box, data) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([Uint8Array.from(atob(data), (sign) => sign.charCodeAt(0))], "a.png"));
  box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


def test_pictures_are_uploaded_pasted_described_and_shown(web, no_framed_cookies, shared_grader, connect, new_page):  # noqa: F811
    campus = connect(web.runtime, "canvas")
    student, (_, activity) = campus.add_student(), campus.add_quiz()

    def open_as(user):
        return new_page(f"{campus.lms.url}/as/{user.id}/courses/{campus.course.id}/activities/{activity.id}")

    page = open_as(campus.teacher)
    tool = page.frame_locator("#tool")
    tool.get_by_role("link", name="Questions", exact=True).click()
    question, hint = (tool.locator(".formatted-field").nth(place) for place in (0, 2))
    question.get_by_role("textbox").fill(r"Why does ice float, if \(\rho = \frac{m}{V}\)?")
    for name, content in (("a.txt", b"No picture"), ("a.png", picture())):
        with page.expect_file_chooser() as chooser:
            question.get_by_role("button", name="Add a picture").click()
        chooser.value.set_files({"name": name, "mimeType": "image/png", "buffer": content})
        expect(question.get_by_text("not a whole PNG")).to_have_count(int(name == "a.txt"))
    expect(question.get_by_label("Describe the picture")).to_be_focused()
    page.keyboard.type("A floe [left]")
    expect(question.get_by_alt_text("A floe [left]")).to_have_js_property("naturalWidth", 40)
    hint.get_by_role("textbox").evaluate(PASTE, base64.b64encode(picture(size=(20, 20))).decode())
    hint.get_by_label("Describe the picture").fill("A lattice")
    tool.get_by_role("button", name="Save", exact=True).click()
    expect(tool.get_by_text("Saved.")).to_be_visible()

    tool = open_as(student).frame_locator("#tool")
    expect(tool.get_by_alt_text("A floe [left]")).to_have_js_property("naturalWidth", 40)
    expect(tool.locator("mfrac")).to_be_visible()
    tool.get_by_role("textbox").fill(HALF_RIGHT)
    tool.get_by_role("button", name="Check").click()
    expect(tool.locator(".marking")).to_be_visible()
    campus.mark()
    expect(tool.get_by_alt_text("A lattice")).to_have_js_property("naturalWidth", 20)
    assert all(launch.storage for launch in campus.rows(Launch))
