"""Course staff's pages. Each module adds its own to the one blueprint."""

from lti_tool.views.teacher import bench, editor, insights, library, proposals, regrade, results, review
from lti_tool.views.teacher.common import blueprint

__all__ = ["bench", "blueprint", "editor", "insights", "library", "proposals", "regrade", "results", "review"]
