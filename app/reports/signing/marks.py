"""How a report says that it is a draft, or who signed it."""

import hashlib
import json
from dataclasses import asdict, replace

from app.clinic.access.caller import Caller
from app.clinic.signing.copies import Signature
from app.reports.document import Notice, Report
from app.reports.words import Words


def fingerprint_of(report: Report) -> str:
    """Two unmarked reports have the same fingerprint only if they say exactly the same."""
    return hashlib.sha256(json.dumps(asdict(report)).encode()).hexdigest()


def as_draft(report: Report) -> Report:
    words = Words(report.language)
    notices = [Notice(words.say("Draft"), ""), *report.notices]
    return replace(
        report, notices=notices, sign_off=[words.say("Draft. No clinician has signed it.")]
    )


def as_signed(report: Report, caller: Caller, signature: Signature) -> Report:
    words, moment = Words(report.language), caller.local(signature.signed_at)
    signed = words.say(
        "Signed electronically by {name} (account {account}) on {day} at {time}.",
        name=signature.name,
        account=signature.account,
        day=words.day(moment.date()),
        time=words.time(moment),
    )
    if signature.version == 1:
        return replace(report, sign_off=[signed])
    amended = words.say(
        "This is version {version}. It replaces all earlier versions, for this reason: {reason}",
        version=signature.version,
        reason=signature.reason,
    )
    notices = [Notice(words.say("Amended"), ""), *report.notices]
    return replace(report, notices=notices, sign_off=[signed, amended])
