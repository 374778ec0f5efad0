"""Which part of a model's text a person may see, decided as it streams and the same wherever the chunks break."""

import re
import string
from collections.abc import Callable

from jarvis_project import secrets
from workers.llm import written

OnText = Callable[[int, str], None]

_TAG = re.compile(r"<(/?)(think|thinking|thought|reasoning)>")
_UNFINISHED_TAG = re.compile(r"</?[a-z]{0,9}>?\Z")
_SENTENCE_ENDS = tuple(".!?。！？")
_WORD = string.ascii_letters + string.digits + string.punctuation


class Unthinker:
    """Removes reasoning blocks. A tag inside a sentence, code or JSON is only a mention, and stays."""

    def __init__(self) -> None:
        self.text = ""
        self.began_inside = False  # the chat template had opened the block, so only its end was seen
        self._pending = ""
        self._closer = ""

    def feed(self, piece: str, *, last: bool = False) -> str:
        before, began_inside = len(self.text), self.began_inside
        self._pending += piece
        while self._leave_block() and self._take_text(last):
            pass
        return self.text[before if began_inside == self.began_inside else 0 :]

    def _leave_block(self) -> bool:
        if self._closer:
            _, closed, rest = self._pending.partition(self._closer)
            self._pending = rest if closed else self._pending[-len(self._closer) :]
            self._closer = "" if closed else self._closer
        return not self._closer

    def _take_text(self, last: bool) -> bool:
        """Take text up to and including the next tag; False when there is none yet."""
        unfinished = None if last else _UNFINISHED_TAG.search(self._pending)
        known = unfinished.start() if unfinished else len(self._pending)
        tag = _TAG.search(self._pending, 0, known)
        self.text += self._pending[: tag.start() if tag else known]
        self._pending = self._pending[tag.end() if tag else known :]
        if tag:
            self._meet(tag)
        return bool(tag)

    def _meet(self, tag: re.Match[str]) -> None:
        if not self._is_markup(closing=bool(tag[1])):
            self.text += tag[0]
        elif not tag[1]:
            self._closer = f"</{tag[2]}>"
        elif self.began_inside or f"<{tag[2]}>" in self.text:
            self.text += tag[0]
        else:
            self.text, self.began_inside = "", True

    def _is_markup(self, *, closing: bool) -> bool:
        line = self.text.rpartition("\n")[2].rstrip()
        in_code = self.text.count("```") % 2 or line.count("`") % 2
        if in_code or self.text.lstrip().startswith(("{", "[{", "<tool_call>")):
            return False
        if closing and self.text[-1:].isalnum():
            return True
        return not line or (line.endswith(_SENTENCE_ENDS) and not self._pending.startswith(" "))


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
