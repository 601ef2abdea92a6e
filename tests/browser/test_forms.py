"""What only a browser does with a form: reloading, going back, and the address after a refusal."""

from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from lti_tool.tables.api import ApiKey
from tests.campus import PASSWORD


@pytest.mark.one_database
def test_reloading_repeats_nothing_and_a_refusal_keeps_the_form(campus, chromium):
    campus.admin()
    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(f"{campus.url}/admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("link", name="Moodle Quiz and API").click()
        page.get_by_label("Who or what will use it").fill("Robot")
        page.get_by_role("button", name="Create a key").dblclick()
        expect(page.locator("#new-key")).to_be_visible()
        expect(page).to_have_url(f"{campus.url}/admin/api")
        page.reload()
        assert (page.locator("#new-key").count(), len(campus.rows(ApiKey))) == (0, 1)

        address = f"{campus.url}/admin/platforms/{campus.platform.id}"
        page.goto(address)
        page.get_by_label("Public key set URL").fill("keys")
        page.get_by_role("button", name="Test the connection").click()
        expect(page.get_by_role("alert")).to_be_focused()
        expect(page.get_by_label("Public key set URL")).to_have_value("keys")
        expect(page).to_have_url(address)
        page.get_by_label("Public key set URL").fill(campus.lms.jwks_url)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_have_text("Saved.")


def test_the_editor_takes_no_typing_that_its_script_would_overwrite(embedded, connect, new_page):
    campus, held = connect(embedded), []
    page = new_page(f"{campus.lms.url}/as/{campus.teacher.id}/courses/{campus.course.id}")
    page.route("**/editor.js*", lambda route: held.append(route))
    page.get_by_role("link", name="Add a Keymark activity").click(no_wait_after=True)
    title = page.frame_locator("#tool").get_by_label("Title")
    expect(title).to_be_attached()
    expect(title).to_be_hidden()
    page.unroute_all()
    for route in held:
        with suppress(Error):  # Removing the handler may have let it go already.
            route.continue_()
    expect(title).to_be_editable()
