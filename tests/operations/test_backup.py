"""Backup and restore, within and between the two databases."""

import zipfile
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select, text

from lti_tool import database as databases
from lti_tool.api import callers
from lti_tool.app import create_app
from lti_tool.errors import Refused
from lti_tool.operations import backup
from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from lti_tool.tables.platforms import Invitation
from lti_tool.tables.quizzes import Attempt
from tests.authoring.test_pictures import picture
from tests.campus import ALL_RIGHT, HALF_RIGHT, contents
from tests.classroom import send_file
from tests.services import command_line


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_backup_restores_whole_and_work_goes_on(campus, shared_grader, postgres, tmp_path, target):
    source, (quiz, activity), student = campus.runtime, campus.add_quiz(), campus.add_student("Zoë \U0001f9ca")
    campus.open(student, activity).answer(quiz.questions[0], HALF_RIGHT + " \u202e\U0001f9ca\n")
    campus.mark()
    campus.deliver()
    campus.open(student, activity).answer(quiz.questions[0], ALL_RIGHT)
    campus.admin()
    assert send_file(campus.open(campus.teacher, activity), "/pictures", "a.png", picture()).json["address"]
    before, file = contents(source), tmp_path / "keymark.zip"
    made = command_line("backup", file, data_dir=source.settings.data_dir, database_url=source.settings.database_url)
    assert (made.exit_code, file.stat().st_mode & 0o077) == (0, 0), made.output

    url = postgres.new_database() if target == "postgresql" else None
    settings = {"data_dir": tmp_path / "new", "database_url": url, "secret_key": source.secret}
    with closing(Runtime(Settings(**settings), source.public_url)) as restored:  # Started once, but never used.
        assert command_line("restore", file, "--keep-keys", **settings).exit_code == 0
        after = contents(restored)
        [entry] = after["audit_entry"] - before["audit_entry"]
        assert after == before | {"audit_entry": before["audit_entry"] | {entry}, "admin_session": set()}
        with restored.sessions() as db:
            assert len(db.scalars(select(Attempt).where(Attempt.result.is_(None))).all()) == 1

        campus.runtime, campus.client = restored, create_app(restored).test_client
        classmate = campus.add_student()
        campus.open(classmate, activity).answer(quiz.questions[0], HALF_RIGHT)
        campus.mark()
        campus.deliver()
        assert [campus.grade(activity, each) for each in (student, classmate)] == [100, 50]


def test_a_restore_revives_no_key_that_was_withdrawn_since(campus, tmp_path, new_database_url):
    source, admin = campus.runtime, campus.admin()
    with source.transaction() as db:
        leaked, trusted = (callers.create_key(db, name) for name in ("Leaked", "Trusted"))
    [withdrawn] = campus.client().get("/lti/jwks").json["keys"][:1]
    backup.make(source.settings, tmp_path / "keymark.zip")
    settings = {"data_dir": tmp_path / "new", "database_url": new_database_url(), "secret_key": source.secret}
    assert "suspended" in command_line("restore", tmp_path / "keymark.zip", **settings).output

    def admitted(key):
        return (
            campus.client().post("/api/v1/grade", json={}, headers={"Authorization": f"Bearer {key}"}).status_code
            != 401
        )

    with closing(Runtime(Settings(**settings), source.public_url)) as restored:
        campus.runtime, campus.client = restored, create_app(restored).test_client
        admin.client.application = campus.client().application
        assert withdrawn not in campus.client().get("/lti/jwks").json["keys"]
        assert (admitted(leaked), admitted(trusted), admin.get().status_code) == (False, False, 303)
        campus.admin().form_on("/api", "Reinstate")()
        assert (admitted(leaked), admitted(trusted)) == (False, True)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """An installation with one invitation, and its backup."""
    folder = tmp_path_factory.mktemp("small")
    command_line("platform", "invite", data_dir=folder)
    backup.make(Settings(data_dir=folder), folder / "keymark.zip")
    return folder, folder / "keymark.zip"


def test_nothing_is_ever_replaced(small, tmp_path):
    folder, file = small
    assert "already exists" in command_line("backup", folder / "keymark.db", data_dir=folder).output
    assert "is in use" in command_line("restore", file, data_dir=folder).output
    assert "no Keymark database" in command_line("backup", tmp_path / "empty.zip", data_dir=tmp_path).output
    assert not (tmp_path / "empty.zip").exists()


def test_without_its_secret_a_backup_restores_only_with_new_keys(small, tmp_path, new_database_url):
    settings = {"data_dir": tmp_path, "database_url": new_database_url()}
    assert "need the secret" in command_line("restore", small[1], "--keep-keys", **settings).output
    assert command_line("restore", small[1], "--new-keys", **settings).exit_code == 0
    with closing(Runtime(Settings(**settings))) as runtime:
        assert [len(contents(runtime)[name]) for name in ("invitation", "signing_key")] == [0, 1]


def test_an_older_releases_backup_is_migrated(tmp_path, new_database_url):
    old = Settings(data_dir=tmp_path / "old")
    with databases.opened(old) as engine, databases.altering(engine, old.data_dir) as connection:
        databases.upgrade(connection, "0001")
        connection.execute(text("INSERT INTO invitation VALUES (7, 'digest', '2027-01-31 12:00:00.000000', 0)"))
    backup.make(old, tmp_path / "old.zip")
    new = Settings(data_dir=tmp_path / "new", database_url=new_database_url())
    backup.restore(new, tmp_path / "old.zip", keep_keys=True)
    with closing(Runtime(new)) as runtime, runtime.sessions() as db:
        assert db.get_one(Invitation, 7).expires_at.isoformat() == "2027-01-31T12:00:00+00:00"


def test_a_backup_is_of_one_moment(campus, tmp_path, monkeypatch):
    _, activity = campus.add_quiz()
    dump = backup._dump

    def while_students_launch(connection, table, archive):
        if table.name in ("person", "visit"):
            campus.open(campus.add_student(), activity)
        return dump(connection, table, archive)

    monkeypatch.setattr(backup, "_dump", while_students_launch)
    rows = backup.make(campus.runtime.settings, tmp_path / "keymark.zip").rows
    assert (rows["person"], rows["visit"], len(contents(campus.runtime)["visit"])) == (0, 0, 2)


def test_a_damaged_backup_is_refused_and_leaves_nothing(small, tmp_path, examples):
    whole, damaged, target = small[1], tmp_path / "damaged.zip", Settings(data_dir=tmp_path)
    lines = st.binary(max_size=20) | st.sampled_from([b"", b"[]", b"7", b'{"id": 1}', b'{"expires_at": 5}'])

    @examples(4)
    @given(
        st.integers(0, whole.stat().st_size - 1)
        | st.tuples(st.sampled_from(["invitation.jsonl", backup.MANIFEST]), lines)
    )
    def check(damage):
        if isinstance(damage, int):
            damaged.write_bytes(whole.read_bytes()[:damage])
        else:
            with zipfile.ZipFile(whole) as good, zipfile.ZipFile(damaged, "w") as bad:
                for name in good.namelist():
                    bad.writestr(name, damage[1] if name == damage[0] else good.read(name))
        with pytest.raises(Refused, match="not a whole Keymark backup"):
            backup.restore(target, damaged)
        with databases.opened(target) as engine, engine.connect() as connection:
            assert databases.revision(connection) is None

    check()
