"""How a simulated operation fails."""


class Failure(Exception):
    """An operation has failed, as it would on a real host."""


def need(condition, cause):
    if not condition:
        raise Failure(cause)
