"""The audit trail: who changed a grade, a setting or someone's data."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column, relationship

from lti_tool.tables.base import Base, belongs_to, now, refers_to
from lti_tool.tables.courses import Link, Person


class AuditEntry(Base):
    """People are named only by their ids, so that erasing one leaves no trace of them here."""

    __tablename__ = "audit_entry"

    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    role: Mapped[str]
    """The actor's: "staff", "administrator", "command line", "invited LMS" or "Keymark"."""
    actor_id: Mapped[int | None] = refers_to("person")
    action: Mapped[str]
    detail: Mapped[str] = mapped_column(default="")
    link_id: Mapped[int | None] = refers_to("link")
    person_id: Mapped[int | None] = belongs_to("person")
    """The student concerned, if there is just one."""

    actor: Mapped[Person | None] = relationship(foreign_keys=actor_id)
    person: Mapped[Person | None] = relationship(foreign_keys=person_id)
    link: Mapped[Link | None] = relationship()
