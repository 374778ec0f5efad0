"""Files that are copied into a project's skill. They run in the sandbox, and Jarvis never imports them."""
