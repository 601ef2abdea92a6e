"""Drives a Moodle 4.5 or 5.0 site with the Boost theme, in English, through its own pages."""

import re
import secrets
import time
from dataclasses import dataclass
from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import Page, expect

ROLE_IDS = {"teacher": 3, "marker": 4, "student": 5}
CRON_SECONDS = 150

# Moodle folds most fields away, so they are set by name, seen or not.
SET_FIELDS = """fields => {
  for (const [name, value] of Object.entries(fields)) {
    const field = [...document.getElementsByName(name)].at(-1);
    if (!field) throw new Error(`no field named ${name}`);
    if (field.type === "checkbox") field.checked = value; else field.value = value;
    if (field.tagName === "SELECT" && field.selectedIndex < 0) throw new Error(`${name} has no option ${value}`);
    field.dispatchEvent(new Event("change", {bubbles: true}));
  }
}"""


def query(url, name):
    return parse_qs(urlsplit(url).query)[name][0]


def wait_for(read, expected, seconds=30):
    deadline = time.monotonic() + seconds
    while (found := read()) != expected and time.monotonic() < deadline:
        time.sleep(1)
    assert found == expected, f"found {found}, expected {expected}"


@dataclass(eq=False)
class Visitor:
    """One person, logged in, in a browser of their own."""

    url: str
    page: Page
    id: str = ""
    name: str = ""

    def go(self, path, **parameters):
        self.page.goto(f"{self.url}/{path}?{urlencode(parameters)}")
        self.check_page()
        return self.page

    def check_page(self):
        """Fails on Moodle's error page, and on the PHP warnings that a site in debugging mode prints."""
        faults = self.page.locator("[data-rel=fatalerror], [data-rel=debugging]").all_inner_texts()
        faults += re.findall(r"(?:Warning|Deprecated|Notice)(?:</b>)?: .* on line .*", self.page.content())
        assert not faults, faults

    def fill(self, fields):
        self.page.evaluate(SET_FIELDS, fields)

    def press(self, button):
        """Clicks a button, given by its label or as a locator, that loads another page."""
        if isinstance(button, str):
            button = self.page.get_by_role("button", name=button).last
        with self.page.expect_navigation():
            button.click()
        self.check_page()

    def settle(self):
        """Waits for Moodle's scripts, as its own browser tests do."""
        self.page.wait_for_function("window.M?.util?.pending_js?.length === 0")

    @property
    def sesskey(self):
        return self.page.evaluate("M.cfg.sesskey")

    def log_in(self, username, password):
        self.go("login/index.php")
        token = self.page.locator("[name=logintoken]").first.input_value()
        form = {"username": username, "password": password, "logintoken": token}
        self.page.request.post(f"{self.url}/login/index.php", form=form, max_redirects=0)
        self.go("user/editor.php")
        assert "login" not in self.page.url, f"Moodle refused the login of {username}"

    def upload(self, path):
        self.settle()
        self.page.get_by_role("button", name="Choose a file").click()
        self.settle()
        self.page.locator(".fp-repo-name", has_text="Upload a file").click()
        self.settle()
        self.page.locator("input[name=repo_upload_file]").set_input_files(path)
        self.page.get_by_role("button", name="Upload this file").click()
        expect(self.page.locator(".filepicker-filename")).to_contain_text(path.name)

    def grade(self, course, activity, student):
        """What the gradebook holds, as the teacher's user report shows it."""
        page = self.go("grade/report/user/index.php", id=course, userid=student.id)
        row = page.locator("tr", has=page.get_by_role("link", name=activity)).first
        found = re.search(r"\d+\.\d+", row.locator("td.column-grade").inner_text())
        return float(found[0]) if found else None

    def override_grade(self, course, activity, student, grade):
        page = self.go("grade/report/singleview/index.php", id=course, item="user", itemid=student.id)
        self.set_editing(True)
        row = page.locator("tr", has=page.get_by_role("link", name=activity))
        row.locator("input[type=checkbox][name^=override]").check()
        row.locator("input[name^=finalgrade]").fill(str(grade))
        self.press(page.locator("input[type=submit][value=Save]"))
        self.set_editing(False)

    def set_editing(self, on):
        self.settle()
        switch = self.page.locator("input[name=setmode]")
        if switch.is_checked() != on:
            self.press(switch)
        self.settle()


class Site:
    def __init__(self, url, browser, username, password):
        self.url = url.rstrip("/")
        self.browser = browser
        self._contexts = []
        self.admin = Visitor(self.url, self.new_page())
        self.admin.log_in(username, password)

    def new_page(self):
        context = self.browser.new_context(viewport={"width": 1200, "height": 900})
        context.set_default_timeout(120_000)  # After an upgrade, Moodle compiles its theme again.
        self._contexts.append(context)
        return context.new_page()

    def close(self):
        for context in self._contexts:
            context.close()

    def hide_tours(self):
        page = self.admin.go("admin/tool/usertours/configure.php")
        for tour in page.locator("[data-itemtype=tourenabled][data-value='1']").all():
            tour_id = tour.get_attribute("data-itemid")
            parameters = {"action": "hidetour", "id": tour_id, "sesskey": self.admin.sesskey}
            page.request.get(page.url, params=parameters, max_redirects=0)

    def configure(self, section, settings):
        """Saves admin settings, and returns what they were."""
        page = self.admin.go("admin/settings.php", section=section)
        before = {name: page.locator(f"[name='{name}']").input_value() for name in settings}
        self.admin.fill(settings)
        self.admin.press("Save changes")
        return before

    def allow_loopback(self, port):
        """Lets Moodle call a Keymark on this machine. Returns the settings that undo it."""
        page = self.admin.go("admin/settings.php", section="httpsecurity")
        hosts, ports = "s__curlsecurityblockedhosts", "s__curlsecurityallowedport"
        blocked, allowed = (page.locator(f"[name={name}]").input_value().split() for name in (hosts, ports))
        blocked = [host for host in blocked if host not in ("localhost", "127.0.0.0/8", "127.0.0.1", "0000::1")]
        allowed = allowed and [*allowed, str(port)]  # An empty list already allows every port.
        return self.configure("httpsecurity", {hosts: "\n".join(blocked), ports: "\n".join(allowed)})

    def add_course(self, title, **people):
        """`people` are enrolled, each in the role that names them."""
        self.admin.go("course/edit.php", category=1)
        self.admin.fill({"fullname": title, "shortname": f"TEST-{secrets.token_hex(3)}"})
        self.admin.press("Save and display")
        course = query(self.admin.page.url, "id")
        for role, user in people.items():
            self.enrol(course, user, role)
        return course

    def add_user(self, role):
        username, password = f"{role}{secrets.token_hex(4)}", f"Aa1-{secrets.token_hex(8)}"
        self.admin.go("user/editadvanced.php", id=-1)
        names = {"firstname": "Demo", "lastname": role.title(), "email": f"{username}@example.com"}
        self.admin.fill({"username": username, "newpassword": password} | names)
        self.admin.press("Create user")
        user = Visitor(self.url, self.new_page())
        user.log_in(username, password)
        user.id, user.name = str(user.page.evaluate("M.cfg.userId")), f"Demo {role.title()}"
        user.fill({"preference_htmleditor": "textarea"})
        user.press("Save changes")
        return user

    def enrol(self, course, user, role):
        page = self.admin.go("enrol/instances.php", id=course)
        method = query(page.locator("a[href*='enrol/manual/manage.php']").first.get_attribute("href"), "enrolid")
        parameters = {"id": course, "action": "enrol", "enrolid": method, "sesskey": self.admin.sesskey}
        parameters |= {"userlist[]": user.id, "roletoassign": ROLE_IDS[role]}
        assert page.request.get(f"{self.url}/enrol/manual/ajax.php", params=parameters).json()["success"]

    def copy_course(self, course, *, user_data):
        """Moodle copies by backing up and restoring, in cron. Teachers and students keep their enrolments."""
        shortname = f"COPY-{secrets.token_hex(3)}"
        self.admin.go("backup/copy.php", id=course)
        roles = {f"role_{ROLE_IDS[role]}": True for role in ("teacher", "student")}
        self.admin.fill(
            {"fullname": shortname, "shortname": shortname, "visible": 1, "userdata": int(user_data)} | roles
        )
        self.admin.press("Copy and view")
        finished = lambda: self.admin.go("backup/copyprogress.php", id=course).get_by_text(shortname).count() == 0  # noqa: E731
        wait_for(finished, True, CRON_SECONDS)
        page = self.admin.go("course/view.php", name=shortname)
        return str(page.evaluate("M.cfg.courseId"))

    def back_up(self, course, path):
        """Saves a backup of the course, with its attempts, to `path`."""
        page = self.admin.go("backup/backup.php", id=course)
        self.admin.press("Jump to final step")
        context = page.evaluate("M.cfg.contextid")
        link = page.locator("a[href*=pluginfile][href*='.mbz']")
        wait_for(lambda: self.admin.go("backup/restorefile.php", contextid=context) and link.count(), 1, CRON_SECONDS)
        path.write_bytes(page.request.get(link.get_attribute("href")).body())

    def restore(self, path, course):
        """Merges a backup into the course."""
        admin = self.admin
        context = admin.go("course/view.php", id=course).evaluate("M.cfg.contextid")
        page = admin.go("backup/restorefile.php", contextid=context)
        admin.upload(path)
        admin.press(page.locator("#id_submitbutton"))
        admin.press("Continue")
        admin.press(page.locator(".bcs-current-course").get_by_role("button", name="Continue"))
        for step in ("Next", "Next", "Perform restore"):
            admin.press(step)
        done = page.locator("[data-restoreid].bg-success, .progress-bar.bg-success")
        expect(done.first).to_be_visible(timeout=CRON_SECONDS * 1000)

    def purge_language_caches(self):
        self.admin.go("admin/purgecaches.php")
        self.admin.fill({"purgeselectedoptions[lang]": True})
        self.admin.press("Purge selected caches")

    def has_file(self, path):
        return self.admin.page.request.get(f"{self.url}/{path}").ok

    def install_plugin(self, archive):
        """Installs the zip, or replaces the plugin's files if it is there already."""
        admin = self.admin
        page = admin.go("admin/tool/installaddon/index.php")
        admin.upload(archive)
        admin.press("Install plugin from the ZIP file")
        expect(page.locator("#region-main")).to_contain_text("Validation successful")
        admin.press("Continue")
        # Moodle's upgrade pages: the server check, the plugin check, the result, and any new settings.
        steps = page.get_by_role("button", name=re.compile("^(Continue|Upgrade Moodle database now|Save changes)$"))
        while steps.count() and re.search(r"admin/(index|upgradesettings)\.php", page.url):
            admin.press(steps.last)
