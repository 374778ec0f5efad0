"""Where tasks keep their files, and how those reach other tasks, other hosts and the user's folder."""

from orchestration.workspaces import landing  # noqa: F401 (the server must know every errand)
from orchestration.workspaces.parcels import Parcel, incoming, outgoing

__all__ = ["Parcel", "incoming", "outgoing"]
