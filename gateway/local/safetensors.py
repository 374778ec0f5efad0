"""Reading safetensors a tensor at a time. The `safetensors` package needs torch for bfloat16."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str
    path: Path
    offset: int

    def rows(self, start: int, stop: int) -> np.ndarray:
        """A slice of the tensor's first axis, as float32."""
        stored, width = np.dtype(_STORED_AS[self.dtype]), math.prod(self.shape[1:])
        count = min(stop, self.shape[0]) - start
        values = np.fromfile(self.path, stored, count * width, offset=self.offset + start * width * stored.itemsize)
        if self.dtype == "BF16":  # the upper half of a float32
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(count, *self.shape[1:])


def tensors_in(path: Path) -> list[Tensor]:
    size = path.stat().st_size
    with path.open("rb") as file:
        data_start = 8 + int.from_bytes(file.read(8), "little")
        if data_start > size:
            raise ValueError(f"{path.name} is not a safetensors file")
        header = json.loads(file.read(data_start - 8))
    header.pop("__metadata__", None)
    if any(data_start + entry["data_offsets"][1] > size for entry in header.values()):
        raise ValueError(f"{path.name} is cut short")
    unknown = {entry["dtype"] for entry in header.values()} - _STORED_AS.keys()
    if unknown:
        raise ValueError(f"{path.name} holds {min(unknown)} numbers, not plain floats")
    return [
        Tensor(name, tuple(entry["shape"]), entry["dtype"], path, data_start + entry["data_offsets"][0])
        for name, entry in header.items()
    ]
