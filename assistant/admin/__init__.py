from assistant.admin import everyday, heartbeat, memory, persona, projects, skills  # noqa: F401 (importing registers them)
