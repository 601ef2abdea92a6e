"""A real Moodle, named by the environment, connected to a `keymark serve` that these tests start.

The tests add courses, users, a tool and two plugins to the site, so give them one that can be thrown away.
docs/moodle.md says what it needs.
"""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lti_tool.api.moodle import PLUGINS
from tests.campus import PASSWORD
from tests.moodle.site import Site, Visitor
from tests.services import free_port, keymark, listening

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def site(request):
    url = os.environ.get("MOODLE_URL") or pytest.skip("MOODLE_URL does not name a Moodle to test against")
    login = os.environ.get("MOODLE_ADMIN_USER", "admin"), os.environ["MOODLE_ADMIN_PASSWORD"]
    site = Site(url, request.getfixturevalue("chromium"), *login)
    site.hide_tours()
    yield site
    site.close()


@pytest.fixture(scope="session")
def picture():
    """Saves the pictures in the docs, when MOODLE_SCREENSHOTS names a folder."""

    def save(locator, name):
        if folder := os.environ.get("MOODLE_SCREENSHOTS"):
            locator.screenshot(path=Path(folder) / f"{name}.png", animations="disabled")

    return save


class Keymark:
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"http://localhost:{self.port}"  # Another site than 127.0.0.1, so its cookies are third-party.
        options = {"settings": {"data_dir": folder}, "log": folder / "log"}
        assert keymark("admin-password", "--password", PASSWORD, **options).start().child.wait() == 0
        self.process = keymark("serve", "--port", self.port, **options)

    def start(self):
        self.process.log.write_text("")
        self.process.start().until(lambda: listening(self.port) and "grader is ready" in self.process.log.read_text())

    @contextmanager
    def stopped(self):
        self.process.stop()
        try:
            yield
        finally:
            self.start()


@pytest.fixture(scope="session")
def tool(site, tmp_path_factory):
    tool = Keymark(tmp_path_factory.mktemp("keymark"))
    before = site.allow_loopback(tool.port)
    tool.start()
    yield tool
    tool.process.stop()
    site.configure("httpsecurity", before)


@pytest.fixture(scope="session")
def tool_admin(site, tool):
    admin = Visitor(tool.url, site.new_page())
    admin.go("admin").get_by_label("Password").fill(PASSWORD)
    admin.press("Sign in")
    return admin


@pytest.fixture(scope="session")
def tool_id(site, tool, tool_admin, picture):
    """Dynamic registration, as docs/moodle.md describes it. Gives Moodle's id for the tool."""
    tool_admin.go("admin/platforms")
    tool_admin.press("invitation link")
    invitation = tool_admin.page.locator("#invitation").input_value()

    admin = site.admin
    page = admin.go("mod/lti/toolconfigure.php")
    admin.settle()
    page.locator("#tool-url").fill(invitation)
    page.locator("#tool-url").press("Home")
    picture(page.locator("#main-content-container .card, #registration-choice-container").first, "moodle-register")
    page.get_by_role("button", name="Add LTI Advantage").click()
    page.frame_locator("#external-registration-container iframe").get_by_role("button", name="Finish").click()
    expect(page.locator("#tool-url")).to_be_visible()
    admin.settle()
    expect(page.locator(".tool-card").first).to_be_visible()
    tool_id = str(max(page.locator(".tool-card").evaluate_all("cards => cards.map(card => +card.dataset.typeId)")))
    card = page.locator(f".tool-card[data-type-id='{tool_id}']")
    picture(card, "moodle-activate")
    settings = card.locator("a.edit").get_attribute("href")
    card.get_by_role("link", name="Activate").click()
    expect(card.get_by_role("link", name="Activate")).to_have_count(0)

    page.goto(settings)
    page.get_by_label("Tool configuration usage").last.select_option("2")
    picture(page.locator("#fitem_id_lti_coursevisible"), "moodle-usage")
    admin.press("Save changes")
    yield tool_id
    admin.go("mod/lti/typessettings.php", action="delete", id=tool_id, sesskey=admin.sesskey)


@pytest.fixture(scope="session")
def teacher(site):
    return site.add_user("teacher")


@pytest.fixture(scope="session")
def student(site):
    return site.add_user("student")


@pytest.fixture(scope="module")
def course(site, teacher, student):
    return site.add_course("Introduction to Science", teacher=teacher, student=student)


@pytest.fixture(scope="session")
def install(site, tool_id):
    """Installs the plugins' zips, and points the question type at this Keymark."""

    def run(archives):
        for archive in archives:
            site.install_plugin(archive)
        site.configure("qtypesettingkeymark", {"s_qtype_keymark_tool": tool_id, "s_qtype_keymark_timeout": 10})

    return run


@pytest.fixture(scope="session")
def _installed(install, tool_admin, tmp_path_factory):
    page, folder = tool_admin.go("admin/api"), tmp_path_factory.mktemp("plugins")
    for plugin in PLUGINS:
        with page.expect_download() as download:
            page.get_by_role("link", name=f"{plugin}.zip").click()
        download.value.save_as(folder / download.value.suggested_filename)
    install(folder / f"{plugin}.zip" for plugin in PLUGINS)
