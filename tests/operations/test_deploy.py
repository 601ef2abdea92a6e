"""The deployment files and the manual name only commands and settings that exist."""

import re
from pathlib import Path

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
