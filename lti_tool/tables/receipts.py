"""What makes a post safe to repeat."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from lti_tool.tables.base import Base


class Receipt(Base):
    """The outcome of one post by staff or the administrator, committed with its effect."""

    __tablename__ = "receipt"

    request_digest: Mapped[str] = mapped_column(unique=True)
    sealed: Mapped[str]
    """Encrypted with the sender's token, which the database does not hold."""
    expires_at: Mapped[datetime] = mapped_column(index=True)
