from pydantic import ValidationError


class InputError(ValueError):
    """A file, folder or setting that cannot be used. The message says why, in words for the user."""


def explain(error: ValidationError) -> str:
    problems = [(".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, ")) for each in error.errors()]
    return "; ".join(f"{field}: {message}" if field else message for field, message in problems[:3])
