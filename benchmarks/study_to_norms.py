"""A simulated study with a known effect of age, through the public link to a patient's report.

The participants move as the model says, so this checks the way of the data and not the model. New
simulated patients of exactly average ability for their age are then placed in the norms.
"""

import argparse
import re
from statistics import fmean

from fastapi.testclient import TestClient

from app.clinic import assessments
from app.clinic.access import accounts, tokens
from app.protocols import library
from app.research.simulation.playing import SimulatedPatient
from app.web.server import create_app
from benchmarks.support.clinics import on_each_database
from benchmarks.support.tables import print_table
from tests.support.access import another_browser, signed_in_as
from tests.support.pages import text_of
from tests.support.records import API, add_patient, answer, played
from tests.support.simulated_study import median_ability, norms_from_a_study, true_mean

AGES, PATIENTS_EACH = (25, 45, 65, 80), 12


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=300)
    people, protocol = parser.parse_args().people, library.shipped(library.DEFAULT)
    for clinic in on_each_database("SQLite"):
        db, admin = clinic.db, accounts.add(clinic.db, "admin", "admin")
        with TestClient(create_app(clinic.settings), base_url="http://localhost") as client:
            token = {"Authorization": f"Bearer {tokens.create(db, admin)}"}
            api = another_browser(client, headers=token)
            study, norm_set = norms_from_a_study(client, api, admin, admin, protocol, people)
            print(answer(api.get(f"{API}/studies/{study.id}/progress"))["statuses"], end="\n\n")
            rows = []
            for age in AGES:
                ids = []
                for seed in range(1000 * age, 1000 * age + PATIENTS_EACH):
                    patient = add_patient(
                        db, admin, age_years=age, education_years=14, sex="female"
                    )
                    mover = SimulatedPatient(protocol, seed, true_mean(age + 0.5))
                    ids.append(played(db, admin, patient, protocol.name, mover))
                measured = fmean(assessments.get(db, admin, id).ability.estimate for id in ids)
                placed = [answer(api.get(f"{API}/assessments/{id}/percentiles")) for id in ids]
                percentile = fmean(
                    score["placement"]["percentile"]
                    for each in placed
                    for score in each["items"]
                    if score["score"] == "ability"
                )
                abilities = (true_mean(age + 0.5), median_ability(norm_set, age + 0.5), measured)
                rows.append([age, *(f"{each:+.2f}" for each in abilities), f"{percentile:.0f}"])
            columns = ["true mean", "the norms' median", "average patients' estimate"]
            print_table(["age", *columns, "their mean percentile"], rows)
            report = text_of(signed_in_as(client, admin).get(f"/assessments/{ids[-1]}/report"))
            print(re.search(rf"[^.]*{norm_set.name}[^.]*\.", report)[0].strip())


if __name__ == "__main__":
    main()
