"""The database: its connections, tables, upgrades and backups."""
