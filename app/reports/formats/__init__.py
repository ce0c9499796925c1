"""The forms in which a report leaves the server: PDF and FHIR."""
