"""A text file that the user names."""

from pathlib import Path

from interfaces.cli.output import Failure
from texts import encodings


def text_of(file: Path) -> str:
    try:
        return encodings.decode(file.read_bytes())
    except encodings.NotText as fault:
        raise Failure(f"{file} {fault} Save it as UTF-8.") from None
