"""The error that rules raise for people to read."""


class Refused(Exception):
    """Something that cannot be done. The message says why and what to do, and is safe to show."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status
