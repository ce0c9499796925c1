"""The tables of training: one row for each run, and one for each exercise."""

from app.reports.exports import columns
from app.reports.exports.columns import Column
from app.reports.exports.tables import ExportTable

_RUN = (
    columns.WHO[0],
    Column("run", "Counts the person's training runs from 1.", "stored.visit"),
)
_ABOUT = ("status", "days_since_first_visit", "given")
_EFFORT = (
    Column("minutes", "Time spent on exercises, without the time away.", "effort.minutes"),
    Column("exercises", "First attempts that were played to an end.", "effort.exercises"),
    Column("successes", "Those solved in the fewest moves without help.", "effort.successes"),
    Column("level", "The mean of the moves that the run's exercises need.", "effort.level"),
    Column("total_hints", "The sum of hints.", "effort.hints"),
    Column("total_replays", "The sum of replays.", "effort.replays"),
)
_HELP = (
    Column("hints", "How often the next move was shown."),
    Column("replays", "How often the whole solution was asked for."),
)

TRAINING_TABLES = [
    ExportTable(
        "training",
        (*_RUN, *(column for column in columns.STORED if column.name in _ABOUT), *_EFFORT),
        of_training=True,
    ),
    ExportTable("exercises", _RUN, columns.TRIAL + columns.MEASURES + _HELP, of_training=True),
]
