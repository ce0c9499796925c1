"""Reference distributions of scores: fit one, import one, and place a score in one."""
