"""The deployment files and the manual name only commands and settings that exist."""

import platform
import re
import runpy
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
import yaml

from lti_tool.cli import main
from lti_tool.settings import Settings

ROOT = Path(__file__).parent.parent.parent
DEPLOY = ROOT / "deploy"
SETTINGS = {f"KEYMARK_{name.upper()}" for name in Settings.model_fields}


def named(*files):
    return {name for file in files for name in re.findall(r"KEYMARK_[A-Z_]+", file.read_text())}


def test_the_settings_page_lists_exactly_the_settings():
    assert named(ROOT / "docs/settings.md") == SETTINGS


def test_the_deployment_files_set_only_real_settings():
    assert named(DEPLOY / "Dockerfile", *DEPLOY.glob("*.yaml"), *DEPLOY.glob("systemd/*")) - SETTINGS == {
        "KEYMARK_UPSTREAM"
    }


def test_compose_and_systemd_start_the_same_processes():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    commands = [service["command"][1:] for service in services.values() if "build" in service]
    for unit, instance in (("web", "8000"), ("worker", "grading"), ("worker", "passback")):
        text = (DEPLOY / f"systemd/keymark-{unit}@.service").read_text()
        commands.append(re.search(r"ExecStart=\S+ (.*)", text)[1].replace("%i", instance).split())
    parsed = [main.commands[name].make_context(name, arguments).params for name, *arguments in commands]
    assert [each.get("port") or each["queues"] for each in parsed] == [8000, ("grading",), ("passback",)] * 2


@pytest.mark.parametrize(
    ("changes", "refused"),
    [
        ({}, None),
        ({"python_version": "3.14.2", "machine": "aarch64"}, None),
        ({"system": "Darwin", "machine": "arm64", "mac_ver": ("14.0", (), "")}, None),
        ({"python_version": "3.10.13"}, "CPython 3.10.13"),
        ({"python_version": "3.15.0rc1"}, "CPython 3.15.0rc1"),
        ({"python_implementation": "PyPy"}, "PyPy 3.11.0"),
        ({"libc_ver": ("", "")}, "Linux without glibc 2.28"),
        ({"libc_ver": ("glibc", "2.17")}, "Linux without glibc 2.28"),
        ({"system": "Darwin", "machine": "arm64", "mac_ver": ("13.6", (), "")}, "macOS 13.6"),
        ({"system": "Darwin"}, "Darwin on x86_64"),
    ],
)
def test_the_install_stops_at_once_where_it_cannot_work(monkeypatch, changes, refused):
    usual = {"python_version": "3.11.0", "system": "Linux", "machine": "x86_64", "libc_ver": ("glibc", "2.28")}
    for name, value in (usual | changes).items():
        monkeypatch.setattr(platform, name, lambda value=value: value)
    with pytest.raises(SystemExit, match=f"on {refused}.\n.* 3.11 to 3.14") if refused else nullcontext():
        runpy.run_path(str(ROOT / "scripts/check-python"), run_name="__main__")


def test_without_gensim_the_papers_models_say_how_to_get_it(tmp_path):
    (tmp_path / "model.json").write_text('{"model": "saca-ki"}')
    code = "import sys; sys.modules['gensim'] = None; from lti_tool.cli import main; main()"
    files = [ROOT / "docs/examples/questions.jsonl", ROOT / "docs/examples/answers.csv"]
    run = subprocess.run([sys.executable, "-c", code, "grade", *files, "--model", tmp_path], capture_output=True)
    assert (run.returncode, run.stderr.startswith(b"Error: The papers' models need gensim")) == (1, True), run.stderr
