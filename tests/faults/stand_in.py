"""The `keymark` command with a grader that starts at once and knows three answers, and gives others nothing."""

import time

import grader
from lti_tool.cli import main
from tests.campus import ALL_RIGHT, HALF_RIGHT, WRONG

SCORES = {ALL_RIGHT: 1, HALF_RIGHT: 0.5, WRONG: 0}
_PLAIN = {"id": "", "question_id": "", "label": "correct", "confidence": 1, "needs_review": False, "key_points": []}
_VERSIONS = {"review_reason": None, "reference": None, "rubric_version": "", "model_version": "stand-in"}


def result_with(score):
    return grader.Result(score=score, **_PLAIN, **_VERSIONS)


class StandIn:
    version, batch_size = "stand-in", 32

    @classmethod
    def load(cls, *_, **__):
        return cls()

    def warm_up(self):
        pass

    def read(self, question):
        return grader.Question.model_validate(question)

    def grade(self, question, answers):
        return self.grade_many((question, text) for text in answers)

    def grade_many(self, pairs):
        time.sleep(0.1)  # Long enough to be killed in.
        return [result_with(SCORES.get(text, 0)) for _, text in pairs]


if __name__ == "__main__":
    grader.Grader = StandIn
    main()
