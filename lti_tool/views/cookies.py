"""Cookies that work inside an LMS's frame, where browsers allow only partitioned ones."""

from flask import Response, current_app, request

_PLAIN = "_plain"


def write(response: Response, name: str, value: str, path: str, seconds: float, script: bool = False) -> None:
    """`script` lets the page read it, to find out whether the browser kept it."""
    age = int(seconds)
    response.set_cookie(
        name, value, age, path=path, httponly=not script, secure=True, samesite="None", partitioned=True
    )
    if _insecure():  # Over plain HTTP most clients drop the one above. This one works outside a frame.
        response.set_cookie(name + _PLAIN, value, age, path=path, httponly=not script)


def read(name: str) -> str:
    return request.cookies.get(name) or (request.cookies.get(name + _PLAIN, "") if _insecure() else "")


def _insecure() -> bool:
    return current_app.extensions["keymark"].public_url.startswith("http:")
