"""A simulated study with a known effect of age, from the public link to norms in use."""

import random

import numpy as np

from app.assessment.view import View
from app.clinic.norms import sets
from app.norms.norm_set import NormSet
from app.norms.people import People, Person
from app.research.simulation.playing import SimulatedPatient
from tests.support.records import API, answer
from tests.support.studies import Visitor, add_study

YOUNGEST, OLDEST, SPREAD = 20, 85, 0.7


def true_mean(age):
    """This effect is made up: the ability falls by 0.3 in each decade."""
    return 0.8 - 0.03 * (age - YOUNGEST)


def norms_from_a_study(client, owner, researcher, admin, protocol, people, check=True):
    """The people take part through the pages, and their norms are then put in use."""
    db, chance = client.app.state.db, random.Random(1)
    study = add_study(db, researcher, protocol=protocol.name, check=check, id_parameter="id")
    for number in range(people):
        age = YOUNGEST + number * (OLDEST - YOUNGEST + 1) // people
        mover = SimulatedPatient(protocol, number, chance.gauss(true_mean(age + 0.5), SPREAD))
        details = {"education": chance.randint(8, 20), "sex": chance.choice(["female", "male"])}
        visitor = Visitor.at(client, study, f"?id={number}").get_admitted(age=age, **details)
        view = View(**visitor.start())
        while view.trial:
            move = mover(view.next_seq, view.trial).model_dump()
            sent = visitor.browser.post(f"{API}/assessments/{view.id}/moves", json=move)
            view = View(**answer(sent))
    norm_set = NormSet(**answer(owner.post(f"{API}/studies/{study.id}/norms")))
    sets.add(db, admin, norm_set, use=True)
    return study, norm_set


def median_ability(norm_set, age):
    person = People.of([Person(age, 14, "female")])
    return float(np.ravel(norm_set.norms["ability"].scores_at(np.array([0.5]), person))[0])
