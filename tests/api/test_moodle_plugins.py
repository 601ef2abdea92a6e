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
from lti_tool.api.schema import MAX_REQUEST_BYTES


def php_of(plugin):
    return "\n".join(path.read_text() for path in (SOURCES / plugin).rglob("*.php"))


def strings(plugin, pack):
    source = (SOURCES / plugin / "lang" / pack / f"{plugin}.php").read_text()
    return dict(re.findall(r"^\$string\['([^']+)'\] = '(.*)';$", source, re.M))


@pytest.mark.skipif(not shutil.which("php"), reason="PHP is not installed")
def test_the_php_parses():
    runs = [subprocess.run(["php", "-l", path], capture_output=True, text=True) for path in SOURCES.rglob("*.php")]
    assert runs
    assert [run.stdout + run.stderr for run in runs if run.returncode or run.stderr] == []


@pytest.mark.parametrize("plugin", PLUGINS)
def test_every_string_is_defined(plugin):
    defined = set(strings(plugin, "en"))
    used = set(re.findall(rf"get_string\('([^']+)', '{plugin}'", php_of(plugin)))
    assert used
    assert used <= defined


@pytest.mark.parametrize("pack", ["de", "es", "es_mx", "fr", "pt", "pt_br"])
def test_what_students_read_is_translated(pack):
    """es_mx and pt_br have no parent language in Moodle."""
    for_students = {
        "qbehaviour_keymark": r"unchecked.*|waiting",
        "qtype_keymark": r"automatic|modelansweris|overridden|pleaseanswer|unsure|(reason_|unchecked|waiting).*",
    }
    for plugin, names in for_students.items():
        english, translated = (
            {name: re.findall(r"{\$a.*?}", text) for name, text in strings(plugin, each).items()}
            for each in ("en", pack)
        )
        assert translated == {name: values for name, values in english.items() if re.fullmatch(names, name)}


@pytest.mark.parametrize("plugin", PLUGINS)
def test_every_file_has_the_header_that_moodle_asks_for(plugin):
    wanted = ("under the terms of the GNU General Public License", f"@package    {plugin}", "@copyright", "@license")
    files = {path: path.read_text() for path in (SOURCES / plugin).rglob("*.php")}
    assert [path for path, text in files.items() if not all(each in text for each in wanted)] == []


def test_the_plugin_knows_the_graders_limits_and_reasons():
    php = php_of("qtype_keymark")
    exact = grader.KeyPoint.model_json_schema()["properties"]["exact"]
    assert {name: int(limit) for name, limit in re.findall(r"const MAX_(\w+) = (\d+)", php)} == {
        "CHARS": grader.MAX_ANSWER_CHARS,
        "ANSWERS": grader.MAX_REFERENCES,
        "POINTS": grader.MAX_KEY_POINTS,
        "TOTAL": grader.schema.MAX_RUBRIC_CHARS,
        "EXAMPLES": grader.MAX_EXAMPLES,
        "LISTED": exact["maxItems"],
        "TERM": exact["items"]["maxLength"],
        "BYTES": MAX_REQUEST_BYTES,
    }
    assert [rule for rule in grader.KeyPoint.model_fields if f"'{rule}'" not in php] == []
    assert set(typing.get_args(grader.schema.ReviewReason)) <= set(re.findall(r"\$string\['reason_(\w+)'\]", php))


def test_an_admin_downloads_zips_laid_out_for_moodles_installer(campus):
    admin = campus.admin()
    for plugin in PLUGINS:
        archive = zipfile.ZipFile(io.BytesIO(admin.get(f"/moodle/{plugin}.zip").data))
        assert {name.split("/")[0] for name in archive.namelist()} == {"keymark"}
        assert f"'{plugin}'".encode() in archive.read("keymark/version.php")
        assert {"keymark/README.md", "keymark/LICENSE"} <= set(archive.namelist())
    styles, own = archive.read("keymark/styles.css").decode(), campus.client().get("/static/feedback.css").text
    assert styles.startswith(own)
    assert set(re.findall(r"var\((--keymark-[\w-]+)", own)) == set(re.findall(r"(--keymark-.+):", styles[len(own) :]))
    assert admin.get("/moodle/other.zip").status_code == 404
