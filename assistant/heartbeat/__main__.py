"""Takes the first look at the folders in `watch_paths`, so that an edit made straight after starting is noticed."""

import django

django.setup()

from assistant.heartbeat import watching  # noqa: E402 (needs Django set up)

watching.follow_settings()
