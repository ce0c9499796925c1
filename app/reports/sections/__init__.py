"""What the report says, one subject to a module. `app/reports/parts.py` says how to add one."""
