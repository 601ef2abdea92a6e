"""The one claim that every background job uses."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from lti_tool.jobs import leases
from lti_tool.tables.teaching import BackgroundJob
from tests.campus import ICE

HOUR = timedelta(hours=1)


def claim(campus, duration):
    ids = [job.id for job in campus.rows(BackgroundJob)]
    with campus.runtime.transaction() as db:
        return leases.claim(db, BackgroundJob.due_at, ids, duration, counter=BackgroundJob.claims)


def test_of_workers_that_claim_at_once_one_gets_each_row(campus):
    campus.add_quiz([ICE] * 3)
    with ThreadPoolExecutor(6) as pool:
        won = [key for lease in pool.map(claim, [campus] * 6, [HOUR] * 6) if lease for key in lease.ids]
    assert [(key, 1) for key in sorted(won)] == [(job.id, job.claims) for job in campus.rows(BackgroundJob)]


def test_a_worker_that_was_overtaken_changes_nothing_and_frees_nothing(campus):
    campus.add_quiz()
    lapsed, current = claim(campus, timedelta()), claim(campus, HOUR)
    with campus.runtime.transaction() as db:
        assert not lapsed.release(db, done=1)
    assert claim(campus, HOUR) is None
    with campus.runtime.transaction() as db:
        assert current.release(db, total=2)
    assert claim(campus, HOUR)
    assert [(job.done, job.total, job.claims) for job in campus.rows(BackgroundJob)] == [(0, 2, 3)]
