"""The report's page, PDF and FHIR bundle over HTTP, for a usual and for a very long assessment."""

import tempfile
from contextlib import closing
from statistics import median

import httpx
import psutil

from app.clinic import assessments
from app.clinic.access import accounts, tokens
from app.clinic.store.database import Database
from app.settings import Settings
from benchmarks.support.tables import print_table
from benchmarks.support.timing import timed
from tests.support.records import API, add_patient, played
from tests.support.reports import own_protocol, simulated, wanderer
from tests.support.servers import ServerProcess

ROUNDS = 7
FORMS = {
    "PDF": API + "/assessments/{}/report.pdf",
    "PDF with its appendix": API + "/assessments/{}/report.pdf?appendix=true",
    "page": "/assessments/{}/report",
    "FHIR": API + "/assessments/{}/fhir",
}


def cases(db, admin):
    """Each round gets an assessment of its own, since Typst remembers its last layout."""
    long = own_protocol(db, admin, problems=24)

    def usual(seed, name=None):
        patient = add_patient(db, admin, name=name)
        simulated(db, admin, patient, seed=seed)
        return simulated(db, admin, patient, seed=seed + ROUNDS, practice=True, copying=True)

    def very_long(seed):
        id = played(db, admin, protocol=long, mover=wanderer(56 + seed))
        assessments.comment(db, admin, id, f"Comment {seed} goes on. " * 500)
        return id

    return {
        "`standard` retest with practice and copying": [usual(seed) for seed in range(ROUNDS)],
        "the same, with a Chinese name": [usual(seed, "患者") for seed in range(ROUNDS)],
        "24 trails of over 60 moves": [very_long(seed) for seed in range(3)],
    }


def download(client, url):
    return client.get(url).raise_for_status().content


def megabytes(server):
    """A PDF is made in a process of its own, which counts too."""
    return sum(each.memory_info().rss for each in [server, *server.children(recursive=True)]) / 1e6


def main():
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.isolated(data_dir=folder)
        with closing(Database.open(settings)) as db:
            admin = accounts.add(db, "admin", "admin")
            headers = {"Authorization": f"Bearer {tokens.create(db, admin)}"}
            prepared = cases(db, admin)
        with (
            ServerProcess(settings) as server,
            httpx.Client(base_url=server.url, headers=headers, timeout=60) as client,
        ):
            worker, rows = psutil.Process(server.process.pid), []
            for case, ids in prepared.items():
                for form, address in FORMS.items():
                    times = [timed(download, client, address.format(id))[0] for id in ids]
                    figures = times[0], median(times[1:]), megabytes(worker)
                    rows.append([case, form, *(f"{figure:.0f}" for figure in figures)])
    print_table(["assessment", "form", "first, ms", "median, ms", "server and jobs, MB"], rows)


if __name__ == "__main__":
    main()
