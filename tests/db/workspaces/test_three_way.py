from uuid import uuid4

import pytest

from workspaces import three_way, trees
from workspaces.trees import EXECUTABLE, PLAIN, Entry, Store


@pytest.mark.parametrize(
    ("before", "theirs", "mine", "merged", "conflicts"),
    [
        ({}, {"a": b"x"}, {"a": b"x"}, {"a": b"x"}, []),
        ({"a": b"x"}, {"a": b"y"}, {}, {"a": b"y"}, ["a"]),
        ({"a": b"x"}, {}, {"a": b"y"}, {}, ["a"]),
        ({"a": b"\0"}, {"a": b"\0y"}, {"a": b"\0z"}, {"a": b"\0y"}, ["a"]),
        ({"a": b"\0"}, {"a": b"\0y"}, {"a*": b"\0"}, {"a*": b"\0y"}, []),
        ({}, {"a": b"x"}, {"a/b": b"y", "c": b"z"}, {"a": b"x", "c": b"z"}, ["a"]),
        ({"d/a": b"x"}, {"d/a": b"x", "d/b": b"y"}, {}, {"d/b": b"y"}, []),
        ({"d/a": b"x"}, {"d/a": b"x"}, {"d": b"y"}, {"d": b"y"}, []),
    ],
)
def test_replaying_changes_never_drops_the_other_sides_work(db, before, theirs, mine, merged, conflicts):
    store = Store(uuid4())

    def tree(files):
        """A star marks a program."""
        entries = {name: Entry(EXECUTABLE if "*" in name else PLAIN, store.put(data)) for name, data in files.items()}
        return trees.updated({}, ((name.rstrip("*"), entry) for name, entry in entries.items()))

    assert three_way.replay(store, tree(theirs), trees.changes(tree(before), tree(mine))) == (tree(merged), conflicts)
