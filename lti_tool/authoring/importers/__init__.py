"""Reading uploaded question banks and marked answers. Nothing here touches the database."""

from lti_tool.authoring.importers.banks import read_bank
from lti_tool.authoring.importers.items import MAX_ITEMS, Bank, Item, Skipped
from lti_tool.authoring.importers.reading import read_item
from lti_tool.authoring.importers.sheets import read_marked_answers
from lti_tool.authoring.importers.uploads import MAX_BYTES, MAX_UNPACKED_BYTES

__all__ = [
    "MAX_BYTES",
    "MAX_ITEMS",
    "MAX_UNPACKED_BYTES",
    "Bank",
    "Item",
    "Skipped",
    "read_bank",
    "read_item",
    "read_marked_answers",
]
