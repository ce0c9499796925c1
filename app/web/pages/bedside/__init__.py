"""The pages used while a patient plays: theirs, and the examiner's."""
