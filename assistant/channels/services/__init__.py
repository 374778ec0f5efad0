"""One module for each chat service, named as the user names it. Each has a subclass of `Channel` called `Service`."""
