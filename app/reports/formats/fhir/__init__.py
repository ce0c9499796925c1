"""A report as FHIR R4 resources and bundles, for the hospital's record."""
