"""The model families. Each has a folder, and offers what `family` describes."""
