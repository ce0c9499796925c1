"""The outbox, for programs that watch over the delivery to the hospital's record."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.clinic.fields import Page, Paging
from app.clinic.signing import oversight
from app.web.dependencies import Db, SignedIn

router = APIRouter(prefix="/deliveries", tags=["Reports"])


@router.get("", summary="List the deliveries to the record")
def list_deliveries(
    db: Db, caller: SignedIn, paging: Annotated[Paging, Query()]
) -> Page[oversight.Delivery]:
    """Only an admin may list deliveries. Failing ones come first, and then the newest."""
    return oversight.page(db, caller, paging.page, paging.size)
