"""Keeping the stored data safe: checks of their content, backups and restores."""
