"""Makes the vectors, stores them, and keeps each user's as one matrix whose rows are the memories' numbers."""

import threading
from collections.abc import Callable
from itertools import islice

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from assistant.models.memory import Memory, Vector

Floats = NDArray[np.float32]

NEAREST = 200
BATCH = 16
WORTH_WAITING_FOR = 500  # a query first embeds a backlog up to this size, and leaves a longer one to the background


class Matrix:
    def __init__(self, width: int) -> None:
        self.rows: Floats = np.zeros((0, width), np.float32)
        self.read_up_to = 0

    def catch_up(self, user_id: int, model: str) -> None:
        new = Vector.objects.filter(user_id=user_id, id__gt=self.read_up_to).order_by("id")
        stream = new.values_list("id", "number", "data", "model").iterator()
        while chunk := list(islice(stream, 5000)):
            self.read_up_to = chunk[-1][0]
            usable = {number: data for _, number, data, made_by in chunk if made_by == model}
            if usable:
                short = max(usable) + 1 - len(self.rows)
                if short > 0:
                    self.rows = np.pad(self.rows, ((0, short + len(self.rows) // 8), (0, 0)))
                self.rows[list(usable)] = np.frombuffer(b"".join(usable.values()), np.float16).reshape(len(usable), -1)


class VectorStore:
    def __init__(self, model: str, encode: Callable[[str, str], Floats]) -> None:
        self.model, self.encode = model, encode
        self.matrices: dict[int, Matrix] = {}
        self.reading, self.embedding = threading.Lock(), threading.Lock()
        stale = Vector.objects.exclude(model=model)
        if stale.exists():
            with transaction.atomic():
                Memory.objects.filter(pk__in=stale.values("memory")).update(embedded=False)
                stale.delete()

    def nearest(self, user_id: int, query: str) -> list[tuple[int, float]]:
        if (
            0
            < Memory.objects.filter(user=user_id, embedded=False)[: WORTH_WAITING_FOR + 1].count()
            <= WORTH_WAITING_FOR
        ):
            self.embed_some(WORTH_WAITING_FOR, user=user_id)
        wanted = self.encode(query, "query")
        with self.reading:
            matrix = self.matrices.setdefault(user_id, Matrix(len(wanted)))
            matrix.catch_up(user_id, self.model)
            cosines = matrix.rows @ wanted
        best = np.argpartition(-cosines, NEAREST)[:NEAREST] if len(cosines) > NEAREST else range(len(cosines))
        return [(int(number), float(cosines[number])) for number in best if cosines[number] > 0]

    def drop(self, user_id: int, number: int) -> None:
        """A new vector may have been read before this word of the old one arrived, so the store has the last say."""
        with self.reading:
            matrix = self.matrices.get(user_id)
            if matrix and number < len(matrix.rows) and matrix.rows[number].any():
                own = Memory.objects.filter(user=user_id, number=number)
                kept = Vector.objects.filter(memory__in=own, model=self.model).first()
                matrix.rows[number] = np.frombuffer(kept.data, np.float16) if kept else 0

    def embed_some(self, most: int = BATCH, **only: int) -> bool:
        with self.embedding:
            waiting = list(Memory.objects.filter(embedded=False, **only).order_by("user", "id")[:most])
            vectors = [self.encode(memory.text, "passage").astype(np.float16).tobytes() for memory in waiting]
            if waiting:
                self._store(waiting, vectors)
        return bool(waiting)

    @transaction.atomic
    def _store(self, memories: list[Memory], vectors: list[bytes]) -> None:
        for memory, data in zip(memories, vectors, strict=True):
            unchanged = Memory.objects.filter(pk=memory.pk, text=memory.text, number=memory.number, embedded=False)
            if unchanged.update(embedded=True):
                place = {"user_id": memory.user_id, "number": memory.number}
                Vector.objects.create(memory=memory, model=self.model, data=data, **place)
