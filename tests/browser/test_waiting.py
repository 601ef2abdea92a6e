"""A page whose answers wait for a worker."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from lti_tool.demo.messages import login_fields
from lti_tool.server import Server
from lti_tool.settings import Settings
from tests.campus import HALF_RIGHT, ICE


def test_it_asks_about_one_answer_at_a_time_and_all_get_their_feedback(tmp_path, shared_grader, connect, new_page):
    with Server(Settings(data_dir=tmp_path), port=0, workers=False) as server:
        campus = connect(server.runtime)
        quiz, activity = campus.add_quiz([ICE] * 2)
        login = login_fields(campus.lms, campus.launch(campus.add_student(), activity))
        page, polled = new_page(f"{campus.tool.login_url}?{urlencode(login)}"), set()
        page.on("request", lambda request: polled.add(request.url.rpartition("/questions/")[2]))
        for card in (page.locator(".question").nth(place) for place in (1, 0)):
            card.get_by_label("Your answer").fill(HALF_RIGHT)
            card.get_by_role("button", name="Check").click()
            expect(card).to_contain_text("Marking…")
        expect(page.locator(".question").last).to_contain_text("saved and queued")
        assert set(filter(str.isdigit, polled)) == {str(quiz.questions[1].id)}

        campus.mark()
        expect(page.get_by_role("button", name="Try again")).to_have_count(2)
