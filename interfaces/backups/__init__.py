"""The process behind `jarvis backup` and `jarvis restore`, since the command line never loads Django."""
