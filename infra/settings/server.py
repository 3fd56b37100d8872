"""Settings of the HTTP server."""

from pydantic import BaseModel, ConfigDict, Field


class ServerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    host: str = Field("127.0.0.1", min_length=1, description="The address to listen on.")
    port: int = Field(8765, ge=0, le=65535, description="The port. With 0, the system picks a free one.")
    url: str | None = Field(
        None, pattern=r"^https?://[\w.:\[\]-]+/?$", description="Where browsers reach the server, if through a proxy."
    )
    allowed_hosts: tuple[str, ...] = Field((), description="Further host names that clients may use for it.")
    max_body_bytes: int = Field(4 * 1024 * 1024, ge=1024, description="The largest request body.")
    max_batch: int = Field(1000, ge=1, description="The most records in one request.")
    requests_per_second: float = Field(1000, gt=0, description="For each key. A burst may use 5 seconds' worth.")
    concurrent_requests: int = Field(128, ge=1, description="How many requests of one key may be in hand at once.")
    failures_per_minute: int = Field(30, ge=1, description="Different wrong secrets for one key, from one address.")
    session_hours: float = Field(12, gt=0, le=8760, description="How long a console session lasts.")
    link_minutes: float = Field(15, gt=0, le=10_080, description="How long a sign-in link lasts.")


def url_of(host: str, port: int) -> str:
    """Where a browser on this machine finds a server that listens there."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
