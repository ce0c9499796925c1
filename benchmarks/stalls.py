"""What each kind of heavy work costs a patient who is moving meanwhile.

One `towerpath serve` worker holds 3,000 finished assessments of `standard`. A patient sends a move
every 10 ms, from before each piece of work until its end. The table has the slowest of those moves,
and the most memory that the server and its largest job held.
"""

import argparse
import asyncio
import json
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from statistics import median

import httpx
import psutil

from app.clinic import assessments
from app.clinic.access import accounts, tokens
from app.clinic.store.tables.records import estimates, events, results
from app.protocols.library import DEFAULT, shipped
from app.research.simulation.playing import SimulatedPatient
from benchmarks.support.clinics import copy_assessment, new_patients, on_each_database, settle
from benchmarks.support.tables import print_table
from benchmarks.support.timing import timed
from benchmarks.support.wire import Connection
from tests.support.records import API, played, put_back
from tests.support.servers import ServerProcess, environment

ORIGINALS, MOVES_PER_TEST = 30, 400


def fill(clinic, count):
    """Return the ids of a few simulated patients' assessments, of which the rest are copies."""
    db, caller = clinic.db, clinic.caller
    movers = (SimulatedPatient(shipped(DEFAULT), seed) for seed in range(ORIGINALS))
    ids = [played(db, caller, None, DEFAULT, mover) for mover in movers]
    for id in ids:
        copies = new_patients(db, caller, count // ORIGINALS - 1)
        copy_assessment(db, id, copies, (events, estimates, results))
    settle(db)
    return ids


def ring_of_goals(count):
    problems = [f"s{n}>s{n + 1}" for n in range(count)]
    responses = [{"problem": problem, "beta": 0.1, "eta": 0.1} for problem in problems]
    moves = [[f"s{n}", f"s{(n + 1) % (count + 1)}"] for n in range(count + 1)]
    model = {"planning": "dichotomous", "prior": "uniform", "responses": responses}
    ring = {"name": "ring", "puzzle": {"moves": moves}, "problems": problems, "model": model}
    return {"file": json.dumps(ring).encode()}


def kinds_of_work(clinic, api, ids):
    """Each returns its last status."""
    erased = assessments.get(clinic.db, clinic.caller, ids.pop()).patient.id
    rows = (f"N-{n},Patient {n},1950-03-24" for n in range(100_000))
    long_list = {"file": "\n".join(["code,name,birth date", *rows]).encode()}
    rings = {count: ring_of_goals(count) for count in (700, 2000)}

    def status(method, path, **options):
        with api.stream(method, path, **options) as response:
            for _ in response.iter_raw():
                pass
        return response.status_code

    def beside_stalled_downloads():
        with ExitStack() as stalled:
            request = f"GET {API}/exports HTTP/1.1\r\nHost: localhost\r\nAuthorization: "
            request += f"{api.headers['authorization']}\r\n\r\n"
            address = api.base_url.host, api.base_url.port
            readers = [stalled.enter_context(socket.create_connection(address)) for _ in range(3)]
            for reader in readers:
                reader.sendall(request.encode())
            for reader in readers:
                reader.recv(1)
            return status("GET", f"{API}/exports?table=dictionary")

    def command(*words):
        words, env = [sys.executable, "-m", "app", *words], environment(clinic.settings)
        return f"exit {subprocess.run(words, env=env, stdout=subprocess.DEVNULL).returncode}"

    saving = ("backup", f"{clinic.settings.data_dir}/backups/") if clinic.db.file else ("check",)
    return {
        "nothing": lambda: time.sleep(4) or "",
        "one PDF": lambda: status("GET", f"{API}/assessments/{ids[0]}/report.pdf"),
        "12 PDFs with appendix": lambda: max(
            status("GET", f"{API}/assessments/{id}/report.pdf?appendix=true") for id in ids[:12]
        ),
        "erasing a patient": lambda: status("DELETE", f"{API}/patients/{erased}"),
        "a protocol of 700 goals": lambda: status("POST", f"{API}/protocols", files=rings[700]),
        "a protocol of 2,000 goals": lambda: status("POST", f"{API}/protocols", files=rings[2000]),
        "exporting all moves": lambda: status("GET", f"{API}/exports?table=moves"),
        "an export beside three unread ones": beside_stalled_downloads,
        f"`{saving[0]}`": lambda: command(*saving),
        "importing 100,000 patients": lambda: status(
            "POST", "/patients/import", files=long_list, data={"confirmed": "true"}
        ),
        "recalibrating": lambda: status(
            "POST", f"{API}/protocols/{DEFAULT}/recalibrations", json={"name": "refitted"}
        ),
    }


async def move_until(done, clinic, server):
    """Return the moves' milliseconds, and the most megabytes of the server and of a job."""
    process, times, own, job = psutil.Process(server.process.pid), [], 0, 0
    async with Connection(server.url, clinic.token) as device:
        while not (times and done()):
            patient = await device.call("/patients", {"code": f"M-{time.time_ns()}"})
            new = {"patient_id": patient["id"], "protocol": DEFAULT}
            id = (await device.call("/assessments", new))["id"]
            for seq in range(1, MOVES_PER_TEST):
                begun = time.perf_counter()
                await device.call(f"/assessments/{id}/moves", put_back(seq))
                times.append(1000 * (time.perf_counter() - begun))
                with suppress(psutil.Error):
                    own = max(own, process.memory_info().rss)
                    if seq % 10 == 1:
                        job = max([job, *(child.memory_info().rss for child in process.children())])
                if done():
                    break
                await asyncio.sleep(0.01)
    return times, own / 1e6, job / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assessments", type=int, default=3000)
    parser.add_argument("--only", default="", help="a pattern for the kinds of work")
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    options = parser.parse_args()
    for clinic in on_each_database("PostgreSQL" if options.postgres else "SQLite"):
        ids, rows = fill(clinic, options.assessments), []
        admin = accounts.add(clinic.db, "admin", "admin")
        headers = {"Authorization": f"Bearer {tokens.create(clinic.db, admin)}"}
        with (
            ServerProcess(clinic.settings) as server,
            httpx.Client(base_url=server.url, headers=headers, timeout=None) as api,
            ThreadPoolExecutor(1) as pool,
        ):
            for name, work in kinds_of_work(clinic, api, ids).items():
                if re.search(options.only, name):
                    running = pool.submit(timed, work)
                    times, *memory = asyncio.run(move_until(running.done, clinic, server))
                    milliseconds, status = running.result()
                    figures = [f"{x:.0f}" for x in (median(times), max(times), *memory)]
                    rows.append([name, status, f"{milliseconds / 1000:.1f} s", *figures])
        columns = ["answer", "takes", "median move, ms", "worst move, ms", "server MB", "job MB"]
        print_table([f"meanwhile, on {clinic.database}", *columns], rows)


if __name__ == "__main__":
    main()
