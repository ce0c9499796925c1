"""Starting up, and the researcher's commands at a usual size and at ten times that."""

import tempfile
from pathlib import Path
from statistics import median

from app.settings import Settings
from benchmarks.support.tables import print_table
from benchmarks.support.timing import SCALING, command, public_trails, scaling, tenfold, timed
from tests.support.servers import ServerProcess


def until_ready(settings, *words):
    server = ServerProcess(settings, *words)
    milliseconds = timed(server.__enter__)[0]
    server.process.terminate()
    server.process.wait()
    return milliseconds / 1000


def start_up(folder):
    new = [Settings.isolated(data_dir=Path(folder, f"new-{n}")) for n in range(5)]
    seconds = {
        "`towerpath --help`": [command(each, "--help")[0] for each in new],
        "`serve`, making its database": [until_ready(each) for each in new],
        "`serve` again": [until_ready(each) for each in new],
        "`demo`": [until_ready(new[0], "app", "demo")],
    }
    print_table(["ready after", "s"], ([name, f"{median(s):.2f}"] for name, s in seconds.items()))


def research(folder):
    settings, hanoi = Settings.isolated(data_dir=folder), Path(folder, "hanoi.json")
    command(settings, "space", "draft", "hanoi-5", "--goal", "//54321", "--out", hanoi)
    usual = [
        public_trails(name)
        for name in ("lin-fewest", "zhang-planned", "zhang-free", "sro-shallice")
    ]
    samples = usual, [tenfold(file, folder) for file in usual]

    def simulating(protocol, people):
        return [["simulate", "--protocol", protocol, "--people", n] for n in (people, 10 * people)]

    jobs = {
        "`simulate`, 1,000 people on `paper-11`": simulating("paper-11", 1000),
        "`simulate`, 1,000 on `standard`": simulating("standard", 1000),
        "`simulate`, 50 on Hanoi with 5 discs": simulating(hanoi, 50),
        "`replay` zhang-planned": [["replay", planned] for _, planned, _, _ in samples],
        "`calibrate` on all four samples": [
            ["calibrate", lin, planned, "--other", free, "--other", sro, "--afresh"]
            for lin, planned, free, sro in samples
        ],
    }
    rows = [scaling(name, *(command(settings, *w) for w in both)) for name, both in jobs.items()]
    print_table(SCALING, rows)


def main():
    with tempfile.TemporaryDirectory() as folder:
        start_up(folder)
        research(folder)


if __name__ == "__main__":
    main()
