"""What keeps the server running: its jobs, chores, long polls, certificates, logs and health."""
