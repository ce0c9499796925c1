"""Home programmes: weeks of training that a therapist prescribes from a report."""
