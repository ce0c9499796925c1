"""The check that all that is stored about an assessment follows from its log."""

from app.assessment.rereading import reading_of
from app.assessment.trials import replay
from app.assessment.view import view_of
from app.clinic import assessments, protocols


def assert_follows_from_its_log(db, caller, id):
    full = assessments.full_record(db, caller, id)
    log = [entry.event for entry in full.log]
    assert [entry.position for entry in full.log] == list(range(1, len(log) + 1))
    progress = replay(log).progress
    assert assessments.view(db, caller, id) == view_of(id, full.protocol, progress)
    assert full.record.status == progress.status
    given = protocols.get(db, caller, full.record.protocol, full.record.protocol_version)
    assert full.result == reading_of(given, log)
    ended = [t for t in full.result.trials if t.phase == "test" and t.ending]
    assert len(assessments.estimates(db, caller, id)) == sum(t.ending != "stopped" for t in ended)
