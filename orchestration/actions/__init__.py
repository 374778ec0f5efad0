"""Every write. A function that takes a `Change` is a part of an action; the others are whole transactions."""
