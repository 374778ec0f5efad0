"""A plan as a graph from each task's id to the ids it depends on. Everything here takes linear time."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

Graph = Mapping[str, Sequence[str]]


def cycle(graph: Graph) -> list[str]:
    """A ring of tasks that wait for each other, or nothing."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def dependents(graph: Graph) -> dict[str, list[str]]:
    reverse: dict[str, list[str]] = {key: [] for key in graph}
    for key, needs in graph.items():
        for need in needs:
            reverse[need].append(key)
    return reverse


def with_downstream(graph: Graph, keys: Iterable[str]) -> set[str]:
    """These tasks and all that depend on them, however indirectly."""
    reverse, found = dependents(graph), set(keys)
    stack = list(found)
    while stack:
        fresh = [key for key in reverse[stack.pop()] if key not in found]
        found.update(fresh)
        stack += fresh
    return found


def in_order(graph: Graph) -> list[str]:
    """Each task after all that it depends on."""
    return list(TopologicalSorter(graph).static_order())
