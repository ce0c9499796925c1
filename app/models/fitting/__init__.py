"""The tools with which every family fits its parameters."""
