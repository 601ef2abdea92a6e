"""The tables, one module per area. Importing this package registers them all for migrations."""

from lti_tool.tables import admin, api, audit, courses, materials, passback, platforms, quizzes, receipts, teaching

__all__ = ["admin", "api", "audit", "courses", "materials", "passback", "platforms", "quizzes", "receipts", "teaching"]
