"""Starting, finding and ending the processes that Jarvis runs."""
