"""The database: its connections, tables, upgrades, and what makes an erasure last."""
