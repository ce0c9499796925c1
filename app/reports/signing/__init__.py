"""Signing a report, serving its signed versions, and delivering them to the record."""
