"""The costliest input that the stated limits allow, marked in one process with caps on memory and processor time."""

import json
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import pytest

import grader

WORDS = """water molecules lattice density crystal bonds energy surface volume liquid solid pressure heat float mass
structure open spaces expand freeze temperature lighter hydrogen oxygen rigid apart displace weight force""".split()  # noqa: SIM905
ICE = {"question": "Why does ice float?", "key_points": ["It is less dense.", "It has an open lattice."]}
GIGABYTE = 10**9


def prose(seed, length):
    """No two sentences are alike, so none can be left unread as a repeat."""
    random = Random(seed)
    sentence = "The {} of the {} gives the {} its {} and {}. "
    return "".join(sentence.format(*random.sample(WORDS, 5)) for _ in range(length // 40))[:length]


NUMERIC = {"question": "How far?", "key_points": [f"Leg {chr(65 + n % 26)} is {n + 2} km." for n in range(30)]}
CASES = {  # a question, an answer, and the seconds of one core that it may take on a slow machine
    "a run of letters": (ICE, "a b " * 995, 1),
    "a run of quantities": (NUMERIC, "1km " * 1250, 2),
    "different quantities": (NUMERIC, "".join(f"{n}km " for n in range(1000))[:5000], 8),
    "long key points": ({"key_points": [prose(n, 330) for n in range(30)]}, prose(99, 5000), 40),
    "many model answers": ({"references": [prose(n, 330) for n in range(20)]}, prose(99, 5000), 60),
}


def measure():
    resource.setrlimit(resource.RLIMIT_DATA, (4 * GIGABYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (180,) * 2)
    model = grader.Grader.load()
    model.grade({"key_points": ["It is 5 km."]}, ["5000 m"])  # loads the units
    for name, (question, answer, _) in CASES.items():
        start = time.process_time()
        (result,) = model.grade(question, [answer])
        seconds = time.process_time() - start
        # Unlike getrusage's figure, this one does not start from the parent's.
        peak = 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
        print(json.dumps([name, {"seconds": seconds, "peak": peak, "score": result.score}]), flush=True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.usefixtures("trained_grader")  # so that the encoder has been exported
def test_the_costliest_input_is_marked_within_the_caps():
    environment = os.environ | {"OMP_NUM_THREADS": "1", "KEYMARK_DEVICE": "cpu"}
    printed = subprocess.check_output([sys.executable, __file__], env=environment, text=True)
    costs = dict(map(json.loads, printed.splitlines()))
    for name, (_, _, seconds) in CASES.items():
        assert costs[name]["score"] is not None, costs
        assert costs[name]["seconds"] < seconds, costs
        assert costs[name]["peak"] < 1.5 * GIGABYTE, costs


if __name__ == "__main__":
    measure()
