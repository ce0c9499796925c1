"""An admin's pages: the clinic's accounts, tokens, settings and audit trail."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from app.clinic.access import staff, tokens
from app.clinic.access.caller import AccountRole
from app.clinic.audit import search as audit_search
from app.errors import Conflict, InvalidInput
from app.web.dependencies import Db, Field, SignedIn, public_origin
from app.web.security.resending import Sent
from app.web.templating import redirect, render, render_refused

router = APIRouter(prefix="/admin")
RoleField = Annotated[AccountRole, Form()]


@router.get("")
def admin(caller: SignedIn) -> Response:
    caller.require("admin")
    return redirect("/admin/accounts")


@router.get("/accounts")
def accounts(request: Request, db: Db, caller: SignedIn) -> Response:
    return render(request, "access/accounts.html", accounts=staff.listed(db, caller))


def _with_link(request: Request, db: Db, caller: SignedIn, name: str, secret: str) -> Response:
    link = f"{public_origin(request)}/setup?token={secret}"
    listed = staff.listed(db, caller)
    return render(request, "access/accounts.html", accounts=listed, invited=name, link=link)


@router.post("/accounts")
def invite(
    request: Request,
    db: Db,
    caller: SignedIn,
    form: Sent,
    name: Field = "",
    role: RoleField = "clinician",
) -> Response:
    try:
        with form.only_once(caller):
            secret = staff.invite(db, caller, name, role)
    except (InvalidInput, Conflict) as error:
        listed = staff.listed(db, caller)
        return render_refused(
            request, "access/accounts.html", error, accounts=listed, name=name, role=role
        )
    return _with_link(request, db, caller, name, secret)


@router.get("/accounts/{id}")
def account(request: Request, db: Db, caller: SignedIn, id: str) -> Response:
    found, removable = staff.get(db, caller, id), staff.can_be_removed(db, caller, id)
    return render(request, "access/colleague.html", account=found, removable=removable)


@router.post("/accounts/{id}/role")
def set_role(db: Db, caller: SignedIn, id: str, role: RoleField) -> Response:
    staff.set_role(db, caller, id, role)
    return redirect("/admin/accounts", f"The role is now {role}.")


@router.post("/accounts/{id}/reset")
def reset(request: Request, db: Db, caller: SignedIn, form: Sent, id: str) -> Response:
    name = staff.get(db, caller, id).name
    with form.only_once(caller):
        secret = staff.reset(db, caller, id)
    return _with_link(request, db, caller, name, secret)


@router.post("/accounts/{id}/remove")
def remove(db: Db, caller: SignedIn, id: str) -> Response:
    staff.remove(db, caller, id)
    return redirect("/admin/accounts", "The invitation is withdrawn.")


@router.post("/accounts/{id}/active")
def set_active(db: Db, caller: SignedIn, id: str, active: Annotated[bool, Form()]) -> Response:
    staff.set_active(db, caller, id, active)
    return redirect("/admin/accounts", f"The account is {'enabled' if active else 'disabled'}.")


@router.get("/tokens")
def clinic_tokens(request: Request, db: Db, caller: SignedIn) -> Response:
    return render(request, "access/clinic_tokens.html", tokens=tokens.of_clinic(db, caller))


@router.post("/tokens/{id}/revoke")
def revoke_token(db: Db, caller: SignedIn, id: str) -> Response:
    caller.require("admin")
    tokens.revoke(db, caller, id)
    return redirect("/admin/tokens", "The token no longer works.")


def _zones() -> dict[str, str]:
    return {"": "The server's own"} | {zone: zone.replace("_", " ") for zone in staff.time_zones()}


@router.get("/clinic")
def clinic(request: Request, db: Db, caller: SignedIn) -> Response:
    current = staff.clinic(db, caller)
    return render(request, "access/clinic.html", clinic=current, zones=_zones())


@router.post("/clinic")
def change_clinic(
    request: Request,
    db: Db,
    caller: SignedIn,
    name: Field = "",
    time_zone: Field = "",
    requires_totp: Annotated[bool, Form()] = False,
) -> Response:
    changed = staff.Clinic(name, time_zone or None, requires_totp)
    try:
        staff.change_clinic(db, caller, changed)
    except (InvalidInput, Conflict) as error:
        zones = _zones()
        return render_refused(request, "access/clinic.html", error, clinic=changed, zones=zones)
    return redirect("/admin/clinic", "Saved.")


@router.get("/audit")
def audit_trail(request: Request, db: Db, caller: SignedIn) -> Response:
    return search_audit_trail(request, db, caller, audit_search.AuditSearch())


@router.post("/audit")
def search_audit_trail(
    request: Request, db: Db, caller: SignedIn, search: Annotated[audit_search.AuditSearch, Form()]
) -> Response:
    """This is a POST, so that a patient's code typed here stays out of the browser's history."""
    try:
        entries, before = audit_search.search(db, caller, search)
    except InvalidInput as error:
        return render_refused(request, "access/audit.html", error, search=search)
    return render(request, "access/audit.html", search=search, entries=entries, before=before)
