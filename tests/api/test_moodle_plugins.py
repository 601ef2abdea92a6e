"""What can be checked without a Moodle. tests/moodle has the rest."""

import io
import re
import shutil
import subprocess
import typing
import zipfile

import pytest

import grader
from lti_tool.api.moodle import PLUGINS, SOURCES


def php_of(plugin):
    return "\n".join(path.read_text() for path in (SOURCES / plugin).rglob("*.php"))


@pytest.mark.skipif(not shutil.which("php"), reason="PHP is not installed")
def test_the_php_parses():
    runs = [subprocess.run(["php", "-l", path], capture_output=True, text=True) for path in SOURCES.rglob("*.php")]
    assert runs
    assert [run.stdout + run.stderr for run in runs if run.returncode or run.stderr] == []


@pytest.mark.parametrize("plugin", PLUGINS)
def test_every_string_is_defined(plugin):
    defined = set(re.findall(r"\$string\['([^']+)'\]", php_of(plugin)))
    used = set(re.findall(rf"get_string\('([^']+)', '{plugin}'", php_of(plugin)))
    assert used
    assert used <= defined


def test_the_plugin_knows_the_graders_limits_and_reasons():
    php = php_of("qtype_keymark")
    limits = [int(re.search(rf"const MAX_{name} = (\d+)", php)[1]) for name in ("CHARS", "ANSWERS", "POINTS", "TOTAL")]
    assert limits == [
        grader.MAX_ANSWER_CHARS,
        grader.MAX_REFERENCES,
        grader.MAX_KEY_POINTS,
        grader.schema.MAX_RUBRIC_CHARS,
    ]
    assert set(typing.get_args(grader.schema.ReviewReason)) <= set(re.findall(r"\$string\['reason_(\w+)'\]", php))


def test_an_admin_downloads_zips_laid_out_for_moodles_installer(campus):
    admin = campus.admin()
    for plugin in PLUGINS:
        archive = zipfile.ZipFile(io.BytesIO(admin.get(f"/moodle/{plugin}.zip").data))
        assert {name.split("/")[0] for name in archive.namelist()} == {"keymark"}
        assert f"'{plugin}'".encode() in archive.read("keymark/version.php")
    assert archive.read("keymark/styles.css") == campus.client().get("/static/feedback.css").data
    assert admin.get("/moodle/other.zip").status_code == 404
