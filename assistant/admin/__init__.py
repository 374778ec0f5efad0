from assistant.admin import channels, everyday, heartbeat, memory, persona, projects, skills  # noqa: F401 (importing registers them)
