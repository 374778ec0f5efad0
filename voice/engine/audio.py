"""Between audio files and mono samples."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO

import av
import numpy as np
from numpy.typing import NDArray

from voice.errors import refusal

Sound = NDArray[np.float32]

HEARING_RATE, SPEAKING_RATE = 16_000, 24_000
# FFmpeg also knows playlists, whose entries it would fetch from the network or the disk.
SELF_CONTAINED = {
    "format_whitelist": "wav,w64,aiff,caf,flac,mp3,aac,mov,ogg,matroska,amr,asf",
    "protocol_whitelist": "none",
}
CODECS = {"ogg": ("libopus", 32_000), "mp3": ("libmp3lame", 48_000), "wav": ("pcm_s16le", 0)}


def decode(file: bytes, rate: int, most_seconds: float) -> Sound:
    """The length is counted, since a header may lack it or have it wrong."""
    pieces, count = [], 0
    try:
        for piece in _resampled(_frames(file), rate):
            pieces.append(piece)
            count += len(piece)
            if count > most_seconds * rate:
                raise refusal("too_long")
    except (av.FFmpegError, ValueError, IndexError):
        raise refusal("not_audio") from None
    return join(pieces)


def _frames(file: bytes) -> Iterator[av.AudioFrame]:
    with av.open(BytesIO(file), "r", container_options=SELF_CONTAINED, metadata_errors="ignore") as container:
        for packet in container.demux(container.streams.audio[0]):
            with suppress(av.InvalidDataError):  # such as the last packet of a recording that was cut off
                yield from packet.decode()


def _resampled(frames: Iterable[av.AudioFrame], rate: int) -> Iterator[Sound]:
    resampler = av.AudioResampler("flt", "mono", rate)
    for frame in frames:
        yield from (each.to_ndarray()[0] for each in resampler.resample(frame))
    yield from (each.to_ndarray()[0] for each in resampler.resample(None))


def resample(sound: Sound, rate: int, wanted: int) -> Sound:
    return join(_resampled([_frame(sound, rate)], wanted))


def join(pieces: Iterable[Sound]) -> Sound:
    return np.concatenate([np.zeros(0, np.float32), *pieces])


def encode(sound: Sound, rate: int, format: str) -> bytes:
    file, (codec, bit_rate) = BytesIO(), CODECS[format]
    with av.open(file, "w", format) as container:
        stream = container.add_stream(codec, rate, layout="mono", bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        container.mux([*stream.encode(_frame(sound, rate)), *stream.encode(None)])
    return file.getvalue()


def _frame(sound: Sound, rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
    frame.sample_rate, frame.pts = rate, 0
    return frame
