"""What release 0.1.0 stored, opened by this one. write_0_1_0.py made the files."""

import gzip
import json
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import func, update

from lti_tool.app import create_app
from lti_tool.demo.records import Records
from lti_tool.grading import runner
from lti_tool.operations import backup
from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from lti_tool.tables.courses import Course, Link
from lti_tool.tables.platforms import Platform
from tests import services
from tests.campus import Campus
from tests.lms import running_lms

RELEASE = Path(__file__).parent / "0.1.0"
SECRET = "a throwaway secret, for the upgrade tests only"
ADDRESSES = {
    Platform: ("issuer", "auth_url", "token_url", "jwks_url"),
    Course: ("line_items_url", "roster_url"),
    Link: ("line_item_url",),
}


class OldCampus(Campus):
    """The LMS that the release was connected to, started again at a new address."""

    def __init__(self, runtime, lms, outside):
        self.runtime, self.lms, self.url = runtime, lms, runtime.public_url
        self.client, self.api_keys = create_app(runtime).test_client, outside["api_keys"]
        lms.records = Records.model_validate(outside["lms"])
        [client_id] = lms.records.tools
        self.tool = lms.move_tool(client_id, self.url)
        lms.records.tools[client_id].jwks = self.client().get("/lti/jwks").json
        self.course, self.activity = lms.records.courses["1"], lms.records.activities["1"]
        self.teacher, *self.students = lms.records.users.values()
        with runtime.transaction() as db:
            for table, names in ADDRESSES.items():
                moved = {name: func.replace(getattr(table, name), outside["lms_url"], lms.url) for name in names}
                db.execute(update(table).values(moved))
        [self.platform] = self.rows(Platform)


def load(source, settings):
    """Returns the name of the database that wrote it."""
    if source == "backup":
        backup.restore(settings, RELEASE / "backup.zip", keep_keys=True)
    elif settings.database_url is None:
        (settings.data_dir / "keymark.db").write_bytes(gzip.decompress((RELEASE / "sqlite.db.gz").read_bytes()))
        return "sqlite"
    else:
        dump, url = gzip.decompress((RELEASE / "postgresql.sql.gz").read_bytes()), settings.database_url
        psql = [services.program("psql"), "-X", url.replace("+psycopg", "")]
        subprocess.run(psql, input=dump, check=True, capture_output=True)
    return "postgresql"


@pytest.fixture(params=["database", "backup"])
def upgraded(request, new_database_url, tmp_path, shared_grader, monkeypatch):
    monkeypatch.setattr(runner, "PAUSE_SECONDS", 0)
    settings = Settings(data_dir=tmp_path, database_url=new_database_url(), secret_key=SECRET)
    outside = json.loads((RELEASE / f"{load(request.param, settings)}.json").read_text())
    with closing(Runtime(settings, "http://localhost")) as runtime, running_lms() as lms:
        yield OldCampus(runtime, lms, outside)
