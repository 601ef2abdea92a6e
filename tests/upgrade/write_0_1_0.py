"""Wrote the folder 0.1.0. It runs on that release's code only: from a checkout of commit a81223f,

    PYTHONPATH=. python THIS_FILE FOLDER

Every key and password in what it writes is a throwaway.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import grader
from lti_tool.api import callers
from lti_tool.launch import platforms
from lti_tool.operations import backup
from lti_tool.server import Server
from lti_tool.settings import Settings
from lti_tool.tables.api import ApiKey
from lti_tool.tables.quizzes import Attempt
from lti_tool.tables.teaching import BackgroundJob
from tests import services
from tests.campus import ALL_RIGHT, HALF_RIGHT, WRONG, Campus
from tests.classroom import PARAPHRASE, RUSSIAN, Classroom, decision, send_file
from tests.lms import forged_form, running_lms

SECRET = "a throwaway secret, for the upgrade tests only"
ICE = grader.Question(
    question="Why does ice float?",
    references=[ALL_RIGHT],
    key_points=[
        {"text": HALF_RIGHT, "weight": 3, "wordings": ["A litre of ice weighs less than a litre of water."]},
        {"text": "Hydrogen bonds hold the molecules in an open lattice.", "hint": "What joins the particles?"},
    ],
    misconceptions=[{"text": "Ice is full of air.", "feedback": "Clear ice floats too."}],
)
SEASONS = grader.Question(
    question="Why are summers warmer than winters?",
    references=[
        "The Earth's axis is tilted, so sunlight strikes the ground more steeply in summer. Week 4 slides.",
        "Summer days are longer, which gives the ground more hours of heating.",
    ],
)
SOURCES = grader.Question(
    question="Name two renewable sources of energy.",
    references=["Any two of:\n- wind power\n- solar power\n- tidal power\n- geothermal heat"],
)
RUST = grader.Question(question="What makes iron rust?", references=["Iron reacts with oxygen. Water must be present."])
GRAVITY = grader.Question(
    question="Give one fact about free fall on Earth.",
    key_points=[
        {"text": "The acceleration is 9.8 m/s².", "tolerance": 0.2, "group": "A"},
        {"text": "All masses fall alike.", "group": "A"},
    ],
    groups=[{"id": "A", "needed": 1}],
)


def mark_by_hand(room, number, text, **changes):
    question = room.quiz.questions[number]
    [attempt] = room.campus.rows(Attempt, version_id=question.current.id, text=text)
    form = decision(room.teacher.get(f"/answers?shown={attempt.id}"))
    assert room.teacher.post("/review", **form | changes).status_code == 303


def teach(campus):
    room = Classroom(campus, [ICE, SEASONS, SOURCES, RUST, GRAVITY], title="Everyday science")
    one, two, three = (room.student(name=f"Test Student {name}") for name in ("Zoë", "Two", "Three"))
    one.answer(WRONG, HALF_RIGHT).answer("The Earth's axis is tilted.", number=1).answer("Wind power", number=2)
    one.answer("Iron reacts with oxygen.", number=3).answer("The acceleration is 9.7 m/s².", number=4)
    two.answer(PARAPHRASE).answer("Summer days are longer.", number=1).answer("Solar power and tidal power", number=2)
    three.answer(RUSSIAN)
    one.ask("Please read this.")
    campus.deliver()

    mark_by_hand(room, 1, "Summer days are longer.", comment="Fine.", **{"point-1": "covered"})
    mark_by_hand(room, 0, PARAPHRASE, teach="on", **{"point-0": "covered"})
    room.teacher.post(f"/students/{three.id}/questions/{room.quiz.questions[2].id}", marks="0.25", comment="Oral")
    room.teacher.post(f"/students/{three.id}/time", until="2999-01-01T00:00:00+00:00")
    marked = "answer,mark\nwind and sun,1\ncoal and oil,0\nwaves,0.5\n"
    send_file(room.teacher, f"/test/{room.quiz.questions[2].id}", "marked.csv", marked, out_of=1)
    draft = room.draft()
    draft["questions"][3]["rubric"]["references"] = ["Oxygen and water turn the iron into hydrated iron oxide."]
    assert room.save(draft).status_code == 200
    room.teacher.post(f"/regrade/{room.quiz.questions[3].id}", action="preview")
    room.do_jobs()
    assert not campus.rows(BackgroundJob, state="running")

    bank = "question,model answer,key points\nWhy is the sky blue?,Air scatters blue light.,\nWhat is a tide?,,\n"
    send_file(room.teacher, "/library", "bank.csv", bank + 'Name any two gases.,,"Neon\nArgon\nXenon"\n')
    campus.lms.edit_grade(campus.lms.column_of(room.activity), two.user, 77)
    campus.deliver()
    exam = Classroom(campus, [SEASONS], title="Exam", mode="assessed")
    exam.student("The Earth's axis is tilted.", name="Test Student Four")
    campus.deliver()
    one.tab.post(f"/questions/{room.question.id}/draft", text="A draft, not yet sent", answers=2)
    three.tab.answer(room.quiz.questions[1], "Summer days are longer, which gives the ground more hours of heating.")
    return room.teacher.get(f"/quizzes/{room.quiz.id}/questions.jsonl").data


def administer(campus):
    campus.admin()
    client = campus.client()
    launch = campus.launch(campus.teacher)
    client.post(campus.tool.launch_url, data=forged_form(campus.lms, launch, client, drop=["sub"]))
    with campus.runtime.transaction() as db:
        platforms.invite(db)
        keys = {name: callers.create_key(db, name) for name in ("live", "revoked")}
    with campus.runtime.transaction() as db:
        callers.revoke_key(db, campus.rows(ApiKey, name="revoked")[0].id)
    body, headers = {"question": RUST.model_dump()}, {"Authorization": f"Bearer {keys['live']}"}
    assert client.post("/api/v1/key-points", json=body, headers=headers).status_code == 200
    return keys


def write(folder, name, settings):
    """NAME.json holds what lies outside Keymark's database: the LMS's records, and the API keys."""
    with Server(settings, port=0, workers=False) as server, running_lms() as lms:
        campus = Campus(server.runtime, lms, server.app.test_client)
        (folder / "questions.jsonl").write_bytes(teach(campus))
        outside = {"api_keys": administer(campus), "lms_url": lms.url, "lms": lms.records.model_dump(mode="json")}
        (folder / f"{name}.json").write_text(json.dumps(outside) + "\n")


def main(folder):
    model = grader.Grader.load()
    grader.Grader.load = lambda *_: model
    with tempfile.TemporaryDirectory() as data, services.running_postgres() as postgres:
        write(folder, "sqlite", Settings(data_dir=data, secret_key=SECRET))
        assert not Path(data, "keymark.db-wal").exists()
        (folder / "sqlite.db.gz").write_bytes(gzip.compress(Path(data, "keymark.db").read_bytes()))

        url = postgres.new_database()
        settings = Settings(data_dir=data, database_url=url, secret_key=SECRET)
        write(folder, "postgresql", settings)
        backup.make(settings, folder / "backup.zip")
        dump = subprocess.run(
            [services.program("pg_dump"), "--no-owner", "--inserts", url], check=True, capture_output=True
        )
        (folder / "postgresql.sql.gz").write_bytes(gzip.compress(dump.stdout))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
