"""Running a Jarvis: its service, backups, metrics and traces."""
