"""Telling a form that is sent again by a reload from one that was filled in anew."""

from contextlib import AbstractContextManager
from typing import Annotated

from fastapi import Depends, Request

from app.clinic.access.caller import Caller
from app.clinic.access.single_use import only_once
from app.web.security import csrf


class SentForm:
    """A route hands its secret out inside `with form.only_once(caller)`.

    The form needs `{{ form_id() }}` as a hidden field, which makes each showing of it different.
    """

    def __init__(self, request: Request, content: str) -> None:
        self._db, self._content = request.app.state.db, content

    def only_once(self, caller: Caller) -> AbstractContextManager[None]:
        return only_once(self._db, caller, self._content)


async def _sent_form(request: Request) -> SentForm:
    fields = (await request.form()).multi_items()
    # A fast digest of the form is stored, so it must not lead anyone to a password.
    kept = [(name, value) for name, value in fields if name not in ("password", csrf.FIELD)]
    return SentForm(request, ascii((request.url.path, kept)))


Sent = Annotated[SentForm, Depends(_sent_form)]
