"""Scoring and exporting at two sizes, and what an export costs a patient who is moving meanwhile.

It needs data/sro-shallice.csv in the folder that TOWERPATH_SHARED_DIR names.
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median

import httpx

from app.clinic.access import accounts, tokens
from app.clinic.store.database import Database
from app.protocols.library import DEFAULT, shipped
from app.research.simulation.playing import SimulatedPatient
from app.settings import Settings
from benchmarks.support.clinics import copy_assessment, new_patients
from benchmarks.support.tables import print_table
from benchmarks.support.timing import SCALING, command, public_trails, scaling, tenfold, timed
from tests.support.files import as_xlsx, lines
from tests.support.records import API, played, post_move, put_back, start
from tests.support.servers import ServerProcess

ASSESSMENTS = 200


def move_times(api, going_on):
    times = []
    while going_on(len(times)):
        if len(times) % 200 == 0:
            view = start(api)
        milliseconds, answer = timed(post_move, api, view, put_back(view["next_seq"]))
        view = answer.raise_for_status().json()
        times.append(milliseconds)
        time.sleep(0.01)
    return f"{median(times):.0f}", f"{sorted(times)[len(times) * 99 // 100]:.0f}"


def through_the_api(settings, token, trails):
    with ServerProcess(settings) as server, ThreadPoolExecutor() as pool:
        headers = {"Authorization": f"Bearer {token}"}
        api = httpx.Client(base_url=server.url, headers=headers, timeout=120)
        rows = [["nothing", "", *move_times(api, lambda made: made < 300)]]
        jobs = {
            "scoring sro-shallice": lambda: api.post(f"{API}/scores", files={"file": trails}),
            f"exporting {10 * ASSESSMENTS:,} assessments' moves": lambda: api.get(
                f"{API}/exports?table=moves"
            ),
        }
        for name, job in jobs.items():
            running = pool.submit(job)
            moves = move_times(api, lambda made, running=running: not (made and running.done()))
            seconds = running.result().raise_for_status().elapsed.total_seconds()
            rows.append([name, f"{seconds:.1f} s", *moves])
    print_table(["meanwhile, through the API", "takes", "a move, median ms", "p99 ms"], rows)


def scoring(settings, source, folder):
    files, books = (source, tenfold(source, folder)), [Path(folder, f"{n}.xlsx") for n in (1, 10)]
    for file, book in zip(files, books, strict=True):
        book.write_bytes(as_xlsx(trails=lines(file.read_text())))
    for name, both, options in (
        ("`score` sro-shallice", files, []),
        ("the same with `--json`", files, ["--json"]),
        ("the same from xlsx", books, []),
    ):
        yield scaling(name, *(command(settings, "score", file, *options) for file in both))


def saving(settings, db, admin, folder):
    jobs = {
        "`export` their moves as CSV": ["export", Path(folder, "m.csv"), "--table", "moves"],
        "`export` them as xlsx": ["export", Path(folder, "all.xlsx")],
        "`backup`": ["backup", Path(folder, "copy.db"), "--force"],
    }
    id = played(db, admin, None, DEFAULT, SimulatedPatient(shipped(DEFAULT), 1, 0))
    runs = []
    for more in (ASSESSMENTS - 1, 9 * ASSESSMENTS):
        copy_assessment(db, id, new_patients(db, admin, more))
        runs.append([command(settings, *words) for words in jobs.values()])
    for name, *both in zip(jobs, *runs, strict=True):
        yield scaling(f"{ASSESSMENTS} assessments: {name}", *both)


def main():
    source = public_trails("sro-shallice")
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.isolated(data_dir=Path(folder, "data"))
        with closing(Database.open(settings)) as db:
            admin = accounts.add(db, "admin", "admin")
            token = tokens.create(db, admin)
            rows = [*scoring(settings, source, folder), *saving(settings, db, admin, folder)]
        print_table(SCALING, rows)
        through_the_api(settings, token, source.read_bytes())


if __name__ == "__main__":
    main()
