"""Course staff's pages. Each module adds its own to the one blueprint."""

from lti_tool.views.teacher import (
    bank,
    bench,
    editor,
    glossary,
    insights,
    learning,
    library,
    navigation,
    pictures,
    proposals,
    regrade,
    results,
    review,
)
from lti_tool.views.teacher.common import blueprint

__all__ = [
    "bank",
    "bench",
    "blueprint",
    "editor",
    "glossary",
    "insights",
    "learning",
    "library",
    "navigation",
    "pictures",
    "proposals",
    "regrade",
    "results",
    "review",
]
