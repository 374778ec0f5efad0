"""Sending a recording, and playing or saving a spoken answer."""

import shutil
import subprocess
import tempfile
from copy import copy
from pathlib import Path

from interfaces.cli.api import Api
from interfaces.cli.output import Failure, Json, line, note
from voice import FORMATS
from voice.errors import MAX_BYTES, PATIENCE_SECONDS, refusal

PLAYERS = [["afplay"], ["paplay"], ["pw-play"], ["aplay", "-q"], ["ffplay", "-nodisp", "-autoexit", "-v", "error"]]


def read(recording: Path) -> bytes:
    with recording.expanduser().open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise Failure(str(refusal("too_large")))
    return content


def check_target(target: Path, recording: Path | None) -> None:
    """Before the run, which would otherwise be done for nothing."""
    if _format(target) not in FORMATS:
        raise Failure(f"The name for the spoken answer must end in one of: .{', .'.join(FORMATS)}.")
    if not target.parent.is_dir():
        raise Failure(f"There is no folder {target.parent} to save the spoken answer in.")
    if recording and target.exists() and target.samefile(recording):
        raise Failure("The spoken answer would overwrite the recording. Give it another name.")


def transcribe(api: Api, recording: bytes, local: bool) -> str:
    heard = _patient(api).request("POST", f"/api/voice/transcriptions?local_only={local}", recording)["text"]
    note(line(f"Heard: {heard}", "cyan"))
    return heard


def save(api: Api, run: Json, target: Path) -> None:
    target.write_bytes(_patient(api).post("/api/voice/speech", run_id=run["id"], format=_format(target)))


def play(api: Api, run: Json) -> None:
    player = next((command for command in PLAYERS if shutil.which(command[0])), None)
    if not player:
        names = ", ".join(command[0] for command in PLAYERS)
        raise Failure(f"No program can play the answer. Install one of {names}, or use --save-audio FILE.")
    with tempfile.TemporaryDirectory() as folder:
        save(api, run, sound := Path(folder, "answer.wav"))
        if subprocess.run([*player, sound], stdin=subprocess.DEVNULL, capture_output=True).returncode:
            raise Failure(f"{player[0]} could not play the answer. Check the sound output, or use --save-audio FILE.")


def play_if_possible(api: Api, run: Json) -> None:
    """Sound that was not asked for must not fail a request that succeeded."""
    try:
        play(api, run)
    except Failure as failure:
        note(line(failure, "yellow"))


def _format(target: Path) -> str:
    return target.suffix.lower().removeprefix(".")


def _patient(api: Api) -> Api:
    slow = copy(api)
    slow.timeout = PATIENCE_SECONDS + 10
    return slow
