"""The clinician's screens: the console in Chromium, and importing a list."""

import tempfile
import time
from contextlib import closing
from statistics import median

import httpx
from playwright.sync_api import sync_playwright

from app.clinic import assessments
from app.clinic.access import accounts
from app.clinic.store.database import Database
from app.protocols.library import DEFAULT, shipped
from app.research.simulation.playing import SimulatedPatient
from app.settings import Settings
from benchmarks.support.tables import print_table
from benchmarks.support.timing import timed
from tests.support import chromium
from tests.support.access import PASSWORD, sign_in, sign_in_page
from tests.support.pages import upload
from tests.support.records import add_patient
from tests.support.servers import ServerProcess

MOVES = 60
# When the next frame after each change begins, by the clock that this script reads too.
WATCH = """() => {
  window.seen = {};
  const note = (part) => () => requestAnimationFrame(() => (seen[part] ??= Date.now()));
  const boards = { subtree: true, attributeFilter: ["data-board"] };
  new MutationObserver(note("board")).observe(document.querySelector("#board"), boards);
  new MutationObserver(note("map")).observe(document.querySelector(".map-panels"), {
    subtree: true,
    attributeFilter: ["fill-opacity"],
  });
}"""


def console_delays(db, caller, url):
    """Moves are stored by this process, so the server learns of them as of another worker's."""
    view = assessments.start(db, caller, add_patient(db, caller).id)
    patient, delays = SimulatedPatient(shipped(DEFAULT), seed=1, ability=0), []
    with sync_playwright() as playwright:
        browser = chromium.launch(playwright)
        page = sign_in_page(browser.new_page(base_url=url), caller.name)
        page.goto(f"/assessments/{view.id}/console")
        page.wait_for_selector("[data-state=live]")
        page.evaluate(WATCH)
        while view.trial and len(delays) < MOVES:
            page.wait_for_timeout(500)
            page.evaluate("seen = {}")
            move, began = patient(view.next_seq, view.trial), 1000 * time.time()
            view = assessments.submit(db, caller, view.id, move)
            if view.trial:
                seen = page.evaluate_handle("seen")
                page.wait_for_function("seen => seen.board && seen.map", arg=seen, polling=100)
                delays.append({part: at - began for part, at in seen.json_value().items()})
    return {
        "a move, until the console's board shows it": [each["board"] for each in delays],
        "the same, until its map and ability do": [each["map"] for each in delays],
    }


def import_times(client, size):
    rows = (f"{size}-{n:06};Simulated {n};{n % 28 + 1}.{n % 12 + 1}.1950;f;12" for n in range(size))
    text = "\n".join(["Code;Name;DOB;Sex;Education", *rows])

    def send(expected, **fields):
        assert expected in upload(client, text, order="day", **fields).text

    return {
        f"preview of {size:,} patients": [timed(send, f"Import {size:,}")[0]],
        f"import of {size:,} patients": [timed(send, "patients imported", confirmed=True)[0]],
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.isolated(data_dir=folder)
        with closing(Database.open(settings)) as db, ServerProcess(settings) as server:
            times = console_delays(db, accounts.add(db, "admin", "admin", PASSWORD), server.url)
            with httpx.Client(base_url=server.url, timeout=300) as client:
                sign_in(client, "admin")
                for size in (100, 10_000, 100_000):
                    times |= import_times(client, size)
    rows = [(name, len(ms), f"{median(ms):.0f}", f"{max(ms):.0f}") for name, ms in times.items()]
    print_table(["step", "runs", "median, ms", "worst, ms"], rows)


if __name__ == "__main__":
    main()
