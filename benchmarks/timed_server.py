"""The `keymark` command, which also prints how long the grader took over each batch."""

import time

from grader import Grader
from lti_tool.cli import main

PREFIX = "Seconds in the grader: "
grade_many = Grader.grade_many


def timed(self, pairs):
    start = time.perf_counter()
    results = list(grade_many(self, pairs))
    print(f"{PREFIX}{time.perf_counter() - start}", flush=True)
    return iter(results)


if __name__ == "__main__":
    Grader.grade_many = timed
    main()
