"""Why a request was turned down. Each message is one line that names the cause and, where there is one, the fix."""


class Refused(Exception):
    """The input is wrong."""

    code = "invalid"


class Forbidden(Refused):
    code = "forbidden"


class NotFound(Refused):
    code = "not_found"


class Conflict(Refused):
    """The thing is no longer in a state that allows this."""

    code = "conflict"


class OverBudget(Refused):
    code = "over_budget"
