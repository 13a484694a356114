"""What went wrong between us and the Hub, in words that say what to do."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import InputError

LOG_IN = "run `hf auth login`, or set HF_TOKEN"
_BY_NAME = {
    "HFValidationError": "its ids have the form owner/name",
    "RevisionNotFoundError": "it has no such revision",
    "GatedRepoError": f"it is gated; accept its terms on the Hub, and {LOG_IN}",
    "RepositoryNotFoundError": f"the Hub has no such repository, or it is private; if so, {LOG_IN}",
    "OfflineModeIsEnabled": "HF_HUB_OFFLINE is set",
    "JSONDecodeError": "the Hub sent an error page, as for a rate limit or a server error",
}
_BY_STATUS = {
    401: f"the Hub does not accept the token; check any --hub_token, or {LOG_IN}",
    403: "the token has no permission; it needs access to this repository and its owner, and write access to publish",
    429: "the Hub's rate limit is reached; wait some minutes",
}
# The client has been built on several HTTP libraries, whose errors share no class, but these names.
_UNREACHED = {"ConnectionError", "ChunkedEncodingError", "Timeout", "TransportError"}


@contextmanager
def hub_errors(what: str, advice: str = "") -> Iterator[None]:
    """Wrap only the client's calls in this: whatever they raise becomes an `InputError` that starts with `what`."""
    try:
        yield
    except Exception as error:
        said = " ".join(str(error).split()).rstrip(".")
        reason = next(filter(None, map(_reason, _causes(error))), said or type(error).__name__)
        raise InputError(f"{what}: {reason}{advice and f'. {advice}'}") from error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _reason(error: BaseException) -> str | None:
    status = getattr(getattr(error, "response", None), "status_code", 0)
    if known := _BY_NAME.get(type(error).__name__):
        return known
    if status in _BY_STATUS or status >= 500:
        said = getattr(error, "server_message", None)
        return f"{_BY_STATUS.get(status, 'the Hub has a server error')} (HTTP {status}{f': {said}' if said else ''})"
    if _UNREACHED & {each.__name__ for each in type(error).__mro__}:
        return "the connection to the Hub failed or was dropped"
    return None
