"""What keeps the server running: its jobs, long polls, certificates, logs and health."""
