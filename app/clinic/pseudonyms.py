"""The ids that de-identified data carries in place of those in addresses and reports."""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from sqlalchemy import Connection, select

from app.clinic.store.tables.access import clinics


class Pseudonyms:
    """A pseudonym is an id encrypted with the clinic's key, so it never changes.

    An id is exactly one block of AES, which is why the mode needs no chaining.
    """

    def __init__(self, conn: Connection, clinic_id: str) -> None:
        key = conn.execute(select(clinics.c.pseudonym_key).filter_by(id=clinic_id)).scalar_one()
        self._cipher = Cipher(algorithms.AES(bytes.fromhex(key)), modes.ECB())

    def of(self, id: str) -> str:
        return self._cipher.encryptor().update(bytes.fromhex(id)).hex()

    def id_behind(self, pseudonym: str) -> str:
        return self._cipher.decryptor().update(bytes.fromhex(pseudonym)).hex()
