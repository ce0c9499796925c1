"""Signed reports, and their delivery to the hospital's record."""
