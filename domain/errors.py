"""What can go wrong, in words fit to show a user. No message here ever quotes a memory."""


class StilltrueError(Exception):
    """A call that cannot be carried out. The message names the cause and, where there is one, the way out."""


class BadRecordError(StilltrueError):
    """One record that cannot be accepted. The records around it are not affected."""

    code = "invalid"


class SecretError(BadRecordError):
    """A record holds a credential or an identifying number."""

    code = "secret"


class NotFoundError(StilltrueError):
    """The ledger, memory, review item or key does not exist, or the caller may not know that it does."""


class ForbiddenError(StilltrueError):
    """The caller's grant does not allow this."""

    code = "forbidden"


class UnavailableError(StilltrueError):
    """A database, broker or model is out of reach. Nothing was lost, and the same call may work later."""
