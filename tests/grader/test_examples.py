"""What a question costs the second time: each example is read once, and what is kept is bounded."""

import pytest

from grader import Grader
from grader.caching import SizedCache

EXAMPLES = [{"text": f"It is {word}.", "score": 0.5} for word in ("light", "airy", "roomy", "porous", "thin", "open")]
FOREIGN = {"text": "El hielo es menos denso que el agua.", "score": 0.5}


class Store(dict):
    def load(self, key):
        return self.get(key, {})

    def save(self, key, features):
        self.setdefault(key, {}).update(features)


@pytest.fixture
def restart(trained_grader):
    """Makes a grader that remembers nothing."""
    return lambda: Grader(trained_grader._engine, trained_grader._reader)


@pytest.fixture
def passes(trained_grader, monkeypatch):
    runner, items = trained_grader._engine.runner, []
    run = runner.run
    monkeypatch.setattr(runner, "run", lambda batch: items.extend(batch) or run(batch))
    return items


def test_examples_are_read_once_across_steps_restarts_and_additions(restart, passes, ice):
    store, question = Store(), ice | {"examples": [*EXAMPLES, FOREIGN]}
    assert not restart().prepare(question, store, seconds=1e-6)
    assert 0 < len(passes) < len(EXAMPLES)
    assert (first := restart()).prepare(question, store)
    assert len(passes) == len(EXAMPLES)

    assert (second := restart()).prepare(question, store, seconds=0)
    assert second.grade(question, ["it is lighter"]) == first.grade(question, ["it is lighter"])
    assert len(passes) == len(EXAMPLES) + 2

    passes.clear()
    question["examples"] = [*EXAMPLES[1:], EXAMPLES[0] | {"score": 0}, {"text": "It is cold.", "score": 0}]
    restart().prepare(question | {"misconceptions": ["It holds air."]}, store)
    assert len(passes) == 1


def test_a_changed_key_point_makes_stored_features_stale(restart, passes, ice):
    store, question = Store(), ice | {"examples": EXAMPLES[:1]}
    for text in ("Ice is less dense.", "Ice is colder."):
        restart().prepare(question | {"key_points": [text]}, store)
    assert len(passes) == len(store) == 2


def test_with_no_store_a_dropped_question_still_rereads_no_example(restart, passes, ice):
    grader = restart()
    grader._pipelines.limit = 0
    questions = [ice | {"question": text, "examples": EXAMPLES[:2]} for text in ("Why does ice float?", "Why?")]
    results = [grader.grade(question, ["it is lighter"]) for question in questions * 2]
    assert (len(passes), results[:2]) == (2 * 2 + 4, results[2:])


def test_a_cache_keeps_to_its_bytes_and_drops_the_least_recently_used():
    cache = SizedCache(10, len)
    for key in "aab":
        cache.put(key, key * 4)
    cache.get("a")
    cache.put("c", "cccc")
    assert ([cache.get(key) for key in "abc"], cache.size) == (["aaaa", None, "cccc"], 8)
    cache.put("d", "d" * 99)
    assert [bool(cache.get(key)) for key in "acd"] == [False, False, True]
