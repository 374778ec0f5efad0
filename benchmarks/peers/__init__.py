"""The same job on other runtimes. These modules run in an environment of their own, one worker to a process."""
