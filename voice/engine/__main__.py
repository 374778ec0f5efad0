"""`python -m voice.engine serve|install`. `voice.link` runs the first, and `jarvis setup --voice` the second."""

import socket
import sys

from gateway.local.model import LocalModelError, cache_folder
from jarvis_project import config, extras
from voice import VoiceError


def install() -> None:
    try:
        extras.load("voice.engine.jobs", "voice")  # so that nothing is downloaded that could not be used
        extras.load("voice.engine.install", "voice").install()
    except (VoiceError, LocalModelError, extras.MissingExtra, config.ConfigError) as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"Cannot prepare the voice models in {cache_folder()}: {error}. Mend that, or set XDG_CACHE_HOME.")
    except KeyboardInterrupt:
        sys.exit("Stopped. Run `jarvis setup --voice` to resume.")


if __name__ == "__main__":
    if sys.argv[1:] == ["install"]:
        install()
    else:
        from voice.engine import server

        server.serve(socket.socket(fileno=sys.stdin.fileno()))
