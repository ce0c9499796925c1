"""Each module here writes one part of the report."""
