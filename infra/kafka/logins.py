"""The client options for each SASL mechanism."""

import base64
import time
import urllib.parse
import urllib.request
from typing import Any
from urllib.error import HTTPError

import orjson
from kafka.net.sasl.oauth import AbstractTokenProvider

from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.infra.kafka import KafkaSettings

_RENEW_AT = 0.8
"""The share of a token's life after which another is fetched."""


def login_options(settings: KafkaSettings) -> dict[str, Any]:
    options: dict[str, Any] = {"sasl_mechanism": settings.sasl_mechanism}
    if settings.sasl_mechanism == "AWS_MSK_IAM":
        _insist_on_aws()
        return options
    secret = settings.sasl_password.get_secret_value() if settings.sasl_password else ""
    if settings.sasl_mechanism == "OAUTHBEARER":
        return options | {"sasl_oauth_token_provider": _Tokens(settings, secret)}
    return options | {"sasl_plain_username": settings.sasl_username, "sasl_plain_password": secret}


def _insist_on_aws() -> None:
    """The client would meet these faults on its own thread, and report only a timeout."""
    try:
        from botocore.session import Session
    except ImportError:
        raise StilltrueError("AWS_MSK_IAM needs the `msk` extra: pip install '.[msk]'") from None
    session = Session()
    if not session.get_config_variable("region") or session.get_credentials() is None:
        raise StilltrueError("AWS_MSK_IAM needs AWS_DEFAULT_REGION, and credentials where the AWS tools look for them")


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """OAuth's client credentials grant. The first token is fetched at once, so that a refusal names its cause."""

    def __init__(self, settings: KafkaSettings, secret: str) -> None:
        self._settings, self._secret = settings, secret
        self._token, self._good_until = "", 0.0
        self.token()

    def token(self) -> str:
        if time.monotonic() >= self._good_until:
            self._token, seconds = self._fetch()
            self._good_until = time.monotonic() + seconds * _RENEW_AT
        return self._token

    def extensions(self) -> dict[str, str]:
        return {name: value for name, _, value in (pair.partition("=") for pair in self._settings.oauth_extensions)}

    def _fetch(self) -> tuple[str, float]:
        settings, url = self._settings, self._settings.oauth_url or ""
        form = {"grant_type": "client_credentials"} | ({"scope": settings.oauth_scope} if settings.oauth_scope else {})
        request = urllib.request.Request(url, urllib.parse.urlencode(form).encode())
        login = base64.b64encode(f"{settings.sasl_username}:{self._secret}".encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {login}")
        try:
            with urllib.request.urlopen(request, timeout=settings.timeout) as response:
                answer = orjson.loads(response.read(2**20))
            return str(answer["access_token"]), float(answer.get("expires_in", 60))
        except HTTPError as error:
            failure = UnavailableError if error.code >= 500 or error.code == 429 else StilltrueError
            raise failure(f"{url} gave no token for {settings.sasl_username}: HTTP {error.code}") from None
        except OSError as error:
            raise UnavailableError(f"cannot reach {url} for a token: {error}") from None
        except (ValueError, KeyError, TypeError):
            raise StilltrueError(f"{url} did not answer with a token: check kafka.oauth_url") from None
