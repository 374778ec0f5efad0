"""`jarvis agent`: any command-line program as a remote agent."""
