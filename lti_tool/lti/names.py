"""Names from the LTI specifications, and the custom parameters that Keymark defines."""

from lti_tool.i18n import N_

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
GRADEBOOK_CLAIM = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
ROSTER_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"
PLATFORM_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-platform-configuration"

SCORE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
RESULTS = "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly"
LINE_ITEMS = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem"
LINE_ITEMS_READ = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem.readonly"
ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
SCOPES = {
    SCORE: N_("send scores"),
    RESULTS: N_("read the gradebook"),
    LINE_ITEMS: N_("create gradebook columns"),
    LINE_ITEMS_READ: N_("find gradebook columns"),
    ROSTER: N_("read the roster"),
}

CONTENT_PARAMETER = "keymark_quiz"
GRADING_PARAMETER = "keymark_grading"
HISTORY_PARAMETER = "context_history"
GROUPS_PARAMETER = "groups"

MAXIMUM = 100
"""Totals are posted out of this, whatever the quiz's marks: Moodle loses grades on a fractional maximum."""
