"""Which part of a model's text a person may see, decided as it streams and the same wherever the chunks break."""

import string
from collections.abc import Callable

from gateway import written
from gateway.types import Message
from jarvis_project import secrets

OnText = Callable[[int, str], None]

_OPENERS = ("<think>", "<thinking>", "<thought>", "<reasoning>")
THINK_END = "</think>"
_WORD = string.ascii_letters + string.digits + string.punctuation


class Unthinker:
    """Removes the reasoning that comes before an answer. Once the answer has begun, every tag is a part of it.

    A closing tag alone proves nothing, since an answer may show one. It ends reasoning only where `think_tags` says
    that the chat template opens the block.
    """

    def __init__(self, think_tags: str, conversation: list[Message]) -> None:
        self._conversation = conversation
        self._answering = think_tags == "off"
        self._closer = THINK_END if think_tags == "closing" else ""
        self._held = ""
        self._searched = 0  # how much of what is held is known not to begin the closing tag

    def feed(self, piece: str) -> str:
        if self._answering:
            return piece
        self._held += piece
        while self._leave_block():
            start = self._held.lstrip()
            opener = next((tag for tag in _OPENERS if start.startswith(tag)), "")
            if opener and not self._is_under_discussion(opener):
                self._closer = opener.replace("<", "</")
            elif not opener and any(tag.startswith(start) for tag in _OPENERS):
                break
            else:
                self._answering = True
                return self._release()
        return ""

    def finish(self, *, answered: bool) -> str:
        """What is left. If the model has `answered`, and was not cut off, text with neither tag was no reasoning."""
        is_reasoning = self._closer and (not answered or self._held.lstrip().startswith(_OPENERS))
        return "" if is_reasoning else self._release()

    def _release(self) -> str:
        text, self._held = self._held, ""
        return text

    def _leave_block(self) -> bool:
        if self._closer:
            end = self._held.find(self._closer, self._searched)
            if end < 0:
                self._searched = max(len(self._held) - len(self._closer), 0)
                return False
            self._held, self._closer, self._searched = self._held[end + len(self._closer) :], "", 0
        return True

    def _is_under_discussion(self, tag: str) -> bool:
        """A model that was shown a tag, by a person or in a file, may well begin its answer with it."""
        return any(tag in str(said.get("content")) for said in self._conversation if said["role"] != "assistant")


class Answer:
    """Shows text as it comes, holding back whatever may yet turn out to be a tool call or a secret."""

    def __init__(self, offered: written.Offered, on_text: OnText | None) -> None:
        self.shown = ""
        self.source = ""
        self._offered, self._on_text = offered, on_text
        self._taken = 0  # how much of the source has been shown
        self._holding = on_text is None

    def feed(self, piece: str) -> None:
        self.source += piece if self.source else piece.lstrip()
        if self._holding:
            return
        # A key is one word of ASCII, so with the unfinished word held back `redact` sees each one whole.
        words = self.source[self._taken :].rstrip(_WORD)
        if words and not self._taken and written.may_open_call(words, self._offered):
            self._holding = True
            return
        markup = written.markup_at(self.source[self._taken :])
        self._holding = markup is not None
        self._show(words[:markup].rstrip())

    def finish(self) -> written.Reading:
        reading = written.read(self.source.rstrip(), self._offered)
        self._show(reading.prose[self._taken :])
        return reading

    def _show(self, text: str) -> None:
        self._taken += len(text)
        piece = secrets.redact(text) if text else ""
        if piece and self._on_text:
            self._on_text(len(self.shown), piece)
        self.shown += piece
