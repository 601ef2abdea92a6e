"""Every background job. A job finds its own work in the database, so running it twice or needlessly is harmless."""

from typing import NamedTuple


class Job(NamedTuple):
    queue: str
    function: str
    """Takes the `Runtime`, does one batch, and returns True if there may be more.

    Named, not imported, so that the web process never loads what only workers need.
    """


JOBS = {
    "mark": Job("grading", "lti_tool.rules.marking:mark_waiting"),
    "api": Job("grading", "lti_tool.api.jobs:mark_batch"),
    "grading beat": Job("grading", "lti_tool.operations.heartbeats:grading"),
    "chores": Job("grading", "lti_tool.rules.background:start"),
    "drafts": Job("grading", "lti_tool.rules.library:read_drafts"),
    "deliver": Job("passback", "lti_tool.passback.dispatch:deliver_due"),
    "rosters": Job("passback", "lti_tool.rules.rosters:read_due"),
    "tidy": Job("passback", "lti_tool.rules.tidying:tidy"),
    "passback beat": Job("passback", "lti_tool.operations.heartbeats:passback"),
}
"""Grading jobs run one at a time in a process. Passback jobs must return at once, and call an LMS in `Lanes`."""

QUEUES = ("grading", "passback")
