"""Reading server-sent events. Only their data is kept: every stream that Jarvis reads names the event's type there."""

from collections.abc import Iterable, Iterator


class Parser:
    """Takes a stream in pieces of any size. It does no I/O, so that blocking and asyncio clients can both use it."""

    def __init__(self, end: bytes | None = None) -> None:
        """`end` is the data that closes the stream. It needs no blank line after it, and is not an event."""
        self.ended = False
        self._end = end
        self._data = self._unfinished = b""

    @property
    def buffered(self) -> int:
        """How many bytes are held of an event that is not whole yet."""
        return len(self._data) + len(self._unfinished)

    def feed(self, piece: bytes) -> Iterator[bytes]:
        """The data of each event that this piece completes, with the white space around it."""
        *lines, self._unfinished = (self._unfinished + piece).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                self._data += line[5:] + b"\n"
                if self._data.strip() == self._end:
                    self.ended = True
                    return
            elif not line.strip() and self._data.strip():
                data, self._data = self._data, b""
                yield data


def events(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The data of each event in a stream. An event that is cut off is dropped."""
    parser = Parser()
    for piece in pieces:
        yield from parser.feed(piece)
