from jarvis_project.secrets import redact
from orchestration.rules.errors import Refused


def storable(text: str, name: str, longest: int) -> str:
    """What someone wrote, checked and with secrets masked."""
    text = redact(text).strip()
    if not text:
        raise Refused(f"The {name} is empty: write something.")
    if len(text) > longest:
        raise Refused(f"The {name} has {len(text):,} characters: shorten it to {longest:,}.")
    return text
