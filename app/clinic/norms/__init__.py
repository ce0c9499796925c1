"""A clinic's norm sets: making them, keeping them, and placing its patients' scores in them."""
