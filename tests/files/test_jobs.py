import os
from contextlib import ExitStack, closing

import pytest

from app.errors import TooManyRequests, Unavailable
from app.web.runtime import jobs as jobs
from app.web.runtime.jobs import run_job
from tests.support.jobs import die, process_ids


def test_a_job_runs_in_another_process_which_ends_when_nobody_listens(db):
    with closing(run_job(process_ids, db)) as job:
        process = next(job)
    assert process != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)


def test_only_so_many_jobs_run_at_once(db):
    with ExitStack() as running:
        for _ in range(jobs.JOBS_AT_ONCE):
            next(running.enter_context(closing(run_job(process_ids, db))))
        with pytest.raises(TooManyRequests):
            next(run_job(process_ids, db))


def test_a_job_that_dies_does_not_pass_for_a_finished_one(db):
    with pytest.raises(Unavailable):
        list(run_job(die, db))
