"""What reading one document may take, and how the parser turns one down."""

MAX_BYTES = 200 * 2**20
MAX_XML_BYTES = 64 * 2**20
MAX_CHARACTERS = 8_000_000
MAX_MEMORY = 3 * 2**29
SECONDS = 60
REFUSED = 3  # the parser's exit code when its output is a reason, and not the text


class Unreadable(Exception):
    """The message goes to the model, so it says what to do instead."""
