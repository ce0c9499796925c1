"""The researcher's pages: setting a study up, previewing it and following it."""
