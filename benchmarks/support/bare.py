"""The baseline for a move: FastAPI, one transaction, one inserted row, and nothing else.

It has no middleware and checks no credential. Its database is as durable as the product's.
"""

import sys

import uvicorn
from fastapi import FastAPI
from sqlalchemy import Column, Integer, MetaData, Table, Text, insert

from app.assessment.events import Move
from app.clinic.store.database import Database
from app.settings import Settings

rows = Table("bare", MetaData(), Column("id", Integer, primary_key=True), Column("body", Text))
INSERT = insert(rows)
app = FastAPI()
db = Database.open(Settings())


@app.get("/healthz")
def health() -> None:
    rows.create(db.engine, checkfirst=True)


@app.post("/api/v1/assessments/{id}/moves")
def post(id: str, move: Move) -> dict[str, int]:
    with db.write() as conn:
        conn.execute(INSERT, {"body": move.model_dump_json()})
    return {"next_seq": move.seq + 1}


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[-1]), access_log=False)
