"""The kinds of norm. Each says where a score lies among people like the one who made it."""
