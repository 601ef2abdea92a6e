from pydantic import ValidationError


class InputError(ValueError):
    """A file, folder or setting that cannot be used. The message says why, in words for the user."""


class ModelLoading(Exception):
    """The model for a question's language is being loaded in the background. Ask again shortly."""


def problems(error: ValidationError) -> list[tuple[tuple[int | str, ...], str]]:
    """Each field's path, with what is wrong there."""
    return [(each["loc"], each["msg"].removeprefix("Value error, ")) for each in error.errors()]


def explain(error: ValidationError) -> str:
    found = problems(error)[:3]
    return "; ".join(f"{'.'.join(map(str, place))}: {message}" if place else message for place, message in found)
