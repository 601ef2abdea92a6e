"""HTTP: views parse and authorise, call the rules, and commit."""

from importlib import import_module

from flask import Blueprint

MODULES = [
    "health",
    "lti",
    "tickets",
    "deep_linking",
    "student",
    "pictures",
    "teacher",
    "gradebook",
    "admin",
    "api",
]
"""Each has a `blueprint`."""


def blueprints() -> list[Blueprint]:
    return [import_module(f"{__name__}.{name}").blueprint for name in MODULES]
