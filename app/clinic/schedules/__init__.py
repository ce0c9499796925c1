"""A schedule of sessions, opened by a lasting link. Studies and home programmes both use one."""
