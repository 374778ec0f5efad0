"""The content of a stream. The protocol cannot take text back, so a draft that was given up is said to be."""

from assistant.text import is_chinese
from interfaces.api.openai import wording
from interfaces.api.openai.asking import Asked


class Content:
    def __init__(self, asked: Asked) -> None:
        self.asked = asked
        self.sent = ""  # of the latest draft
        self.asides: list[str] = []  # what the model said as it called a tool, which still stands

    def draft(self, text: str) -> str:
        """What to send of a draft so far. Its end is held back if it could yet be trimmed, or begin a stop sequence."""
        text = self.asked.cut(text)[0]
        unsure = max(map(len, self.asked.stop), default=1) - 1
        text = text[: max(len(text) - unsure, 0)].rstrip()
        return "" if self.sent.startswith(text) else self.whole(text)

    def whole(self, text: str) -> str:
        """What to send so that the content ends with this text."""
        sent, self.sent = self.sent, text
        if text.startswith(sent):
            return text[len(sent) :]
        if any(aside.startswith(sent) for aside in self.asides):
            return f"\n\n{text}"
        return f"\n\n*({wording.phrases(is_chinese(sent))['withdrawn']})*\n\n{text}"
