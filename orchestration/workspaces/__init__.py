"""Where tasks keep their files, and how those reach other tasks, other hosts and the user's folder."""

from orchestration.workspaces.parcels import Parcel, incoming, outgoing

__all__ = ["Parcel", "incoming", "outgoing"]
