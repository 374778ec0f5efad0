"""Getting a model ready to serve, and saying beforehand what that will take."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from gateway.local import convert, hub
from gateway.local.model import (
    LocalModelError,
    Model,
    cache_folder,
    check_memory,
    gigabytes,
    memory_needed,
    total_memory,
)

GLANCE_SECONDS = 4
PATIENT_SECONDS = 20
CONVERTED_SHARE = 0.535  # Q8_0 keeps 32 weights in 34 bytes, against 64 in bfloat16; the rest is the vocabulary


@dataclass(frozen=True)
class Cost:
    download: int
    disk: int  # more than is in use now, at the peak
    weights: int


def needs(model: Model) -> dict[str, str | bool | int | None]:
    cost = None
    with suppress(LocalModelError):  # the hub is out of reach, which `install` will explain
        cost = _cost(model, _hub_files(model, GLANCE_SECONDS))
    return {
        "model": model.name,
        "ready": model.ready,
        "download_bytes": cost.download if cost else None,
        "disk_bytes": cost.disk if cost else None,
        "memory_bytes": memory_needed(cost.weights) if cost else None,
        "free_disk_bytes": _free_disk(),
        "total_memory_bytes": total_memory(),
    }


def install(model: Model) -> None:
    if model.ready:
        return
    _staging(model).parent.mkdir(parents=True, exist_ok=True)
    with _turn(model):
        if model.ready:
            return
        _draft(model).unlink(missing_ok=True)
        files = _hub_files(model, PATIENT_SECONDS)
        _check_room(_cost(model, files))
        _staging(model).mkdir(exist_ok=True)
        _publish(_build(model, files), model.weights)
        shutil.rmtree(_staging(model))


@contextmanager
def _turn(model: Model) -> Iterator[None]:
    lock = FileLock(model.weights.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another process that is installing {model.name}.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _staging(model: Model) -> Path:
    return model.weights.with_suffix(".partial")


def _draft(model: Model) -> Path:
    return _staging(model) / "draft"


def _hub_files(model: Model, timeout: float) -> list[hub.File]:
    return hub.files_of(model, timeout) if model.repository and not model.ready else []


def _cost(model: Model, files: list[hub.File]) -> Cost:
    if model.ready:
        return Cost(0, 0, model.weights.stat().st_size)
    download = sum(file.missing_bytes(_staging(model)) for file in files)
    source = sum(file.size for file in files)
    if model.hub_file:
        return Cost(download, source if files[0].cached else download, source)
    if model.folder:
        source = sum(shard.stat().st_size for shard in model.folder.glob("*.safetensors"))
    weights = int(source * CONVERTED_SHARE)
    return Cost(download, download + weights, weights)


def _free_disk() -> int:
    return shutil.disk_usage(next(path for path in (cache_folder(), *cache_folder().parents) if path.exists())).free


def _check_room(cost: Cost) -> None:
    if cost.disk > _free_disk():
        raise LocalModelError(
            f"The local model needs {gigabytes(cost.disk)} in {cache_folder()}, which has {gigabytes(_free_disk())} "
            "free. Free some space, or set XDG_CACHE_HOME to a folder on another disk."
        )
    check_memory(cost.weights)


def _build(model: Model, files: list[hub.File]) -> Path:
    """A whole GGUF file in the staging folder."""
    if model.hub_file:
        path = hub.fetch(files[0], _staging(model))
        return shutil.copyfile(path, _draft(model)) if files[0].cached else path
    try:
        convert.convert(model.folder or _gather(files, _staging(model)), _draft(model))
    except (ValueError, LookupError, TypeError, FileNotFoundError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise LocalModelError(
            f"Cannot convert {model.name}: {cause}. Set JARVIS_LOCAL_MODEL to a GGUF file of it, or to another model."
        ) from None
    return _draft(model)


def _gather(files: list[hub.File], staging: Path) -> Path:
    """A folder of links to the repository's files, wherever each is kept."""
    folder = staging / "source"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for file in sorted(files, key=lambda file: file.name != "config.json"):
        (folder / file.name).symlink_to(hub.fetch(file, staging).absolute())
        convert.read_config(folder)  # refuses an unsupported model before its weights are downloaded
    return folder


def _publish(draft: Path, weights: Path) -> None:
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    draft.replace(weights)
