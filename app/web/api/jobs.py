"""The progress of the caller's heavy requests."""

from fastapi import APIRouter

from app.clinic import running_jobs
from app.clinic.fields import Items
from app.web.dependencies import Db, SignedIn

router = APIRouter(tags=["Files"])


@router.get("/jobs", summary="Follow your running jobs")
def list_jobs(db: Db, caller: SignedIn) -> Items[running_jobs.RunningJob]:
    """An export, import, fit or erasure is listed from its first second until it is answered."""
    return Items(items=running_jobs.of_caller(db, caller))
