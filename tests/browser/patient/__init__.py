"""The patient's screens in a real browser."""
