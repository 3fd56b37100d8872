"""How to reach Kafka: the settings, and opening a client with them. The client library loads on first use."""

import logging
import ssl
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from stilltrue.domain.errors import StilltrueError, UnavailableError

_URL = r"^https?://[^\s@]+$"


class KafkaSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    bootstrap: str = Field("127.0.0.1:9092", description="Brokers to start from: host:port, separated by commas.")
    topic: str = Field("agent-activity", description="The topic to use when none is named.")
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = Field(
        "PLAINTEXT", description="Whether connections use TLS, SASL, both or neither."
    )
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"] = Field(
        "PLAIN", description="How to log in."
    )
    sasl_username: str | None = Field(None, description="The SASL user.")
    sasl_password: SecretStr | None = Field(None, description="The SASL user's password.")
    oauth_url: str | None = Field(None, pattern=_URL, description="For OAUTHBEARER: the token endpoint.")
    oauth_scope: str | None = Field(None, description="The scope to ask it for.")
    oauth_extensions: tuple[str, ...] = Field((), description="SASL extensions, each as name=value.")
    registry_url: str | None = Field(None, pattern=_URL, description="The Schema Registry, for Avro and Protobuf.")
    registry_login: SecretStr | None = Field(None, description="Its user and password, as user:password.")
    ssl_cafile: Path | None = Field(None, description="PEM authorities to trust in place of the system's.")
    ssl_certfile: Path | None = Field(None, description="A PEM client certificate.")
    ssl_keyfile: Path | None = Field(None, description="Its private key, if that is in a file of its own.")
    ssl_password: SecretStr | None = Field(None, description="The private key's password.")
    timeout: float = Field(10, ge=1, le=300, description="Seconds to wait for a broker to answer.")
    session_timeout: float = Field(10, ge=1, le=300, description="Seconds until a silent consumer is replaced.")

    @field_validator("security_protocol", "sasl_mechanism", mode="before")
    @classmethod
    def _in_capitals(cls, value: object) -> object:
        return value.upper() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _protocol_fits_credentials(self) -> Self:
        # Credentials that went unused would mean traffic less protected than its owner believes.
        protocol = self.security_protocol
        if self.sasl_mechanism == "AWS_MSK_IAM" and (protocol != "SASL_SSL" or self.sasl_password):
            raise ValueError("AWS_MSK_IAM needs security_protocol SASL_SSL, and takes AWS's own credentials")
        if (self.sasl_mechanism == "OAUTHBEARER") != bool(self.oauth_url):
            raise ValueError("sasl_mechanism OAUTHBEARER and oauth_url go together")
        if (
            "SASL" in protocol
            and self.sasl_mechanism != "AWS_MSK_IAM"
            and not (self.sasl_username and self.sasl_password)
        ):
            raise ValueError(f"security_protocol {protocol} needs sasl_username and sasl_password")
        if "SASL" not in protocol and (self.sasl_username or self.sasl_password):
            raise ValueError(f"SASL credentials are set, but security_protocol is {protocol}: set it to SASL_SSL")
        if "SSL" not in protocol and (
            (self.ssl_cafile and not (self.registry_url or "").startswith("https"))
            or self.ssl_certfile
            or self.ssl_keyfile
        ):
            raise ValueError(f"TLS files are set, but security_protocol is {protocol}: set it to SSL or SASL_SSL")
        return self

    def at(self, bootstrap: str | None) -> Self:
        """These settings, aimed at `bootstrap` if one is given."""
        return self.model_copy(update={"bootstrap": bootstrap}) if bootstrap else self


def connect(client_class: Any, settings: KafkaSettings, **options: Any) -> Any:
    """A connected KafkaConsumer, KafkaProducer or KafkaAdminClient."""
    from kafka.errors import KafkaError

    from stilltrue.infra.kafka.network import FirstContact

    # At DEBUG the library logs passwords and whole messages, so it does not inherit that from the application.
    library_log = logging.getLogger("kafka")
    if library_log.level == logging.NOTSET and library_log.isEnabledFor(logging.DEBUG):
        library_log.setLevel(logging.INFO)
    contact = FirstContact()
    try:
        client = client_class(**_client_options(settings) | options, kafka_client=contact.open_network)
    except BaseException as error:
        cause = contact.abandon()
        if isinstance(error, KafkaError):
            raise explain(cause or error, settings) from None
        raise
    contact.established()
    return client


def explain(error: Exception, settings: KafkaSettings) -> StilltrueError:
    """The client library's error as ours: an UnavailableError if trying again may help."""
    from kafka import errors

    where = f"Kafka at {settings.bootstrap}"
    if isinstance(error, errors.SaslAuthenticationFailedError | errors.UnsupportedSaslMechanismError):
        return StilltrueError(
            f"{where} refused the {settings.sasl_mechanism} login of {settings.sasl_username or 'this AWS identity'}: "
            "check STILLTRUE_KAFKA__SASL_MECHANISM, STILLTRUE_KAFKA__SASL_USERNAME and STILLTRUE_KAFKA__SASL_PASSWORD"
        )
    # The library calls these final, yet they only mean that a broker is on its way in or out.
    passing = (
        errors.UnknownBrokerIdError,
        errors.BrokerNotAvailableError,
        errors.StaleControllerEpochError,
        errors.IllegalGenerationError,
        errors.UnknownMemberIdError,
        errors.RebalanceInProgressError,
    )
    if isinstance(error, (errors.RetriableError, errors.KafkaProtocolError, OSError, *passing)):
        return UnavailableError(
            f"cannot reach {where} over {settings.security_protocol} ({error}): "
            "check the address and security settings, and that the broker is running"
        )
    return StilltrueError(f"{where} refused the call: {error}")


def _client_options(settings: KafkaSettings) -> dict[str, Any]:
    servers = [server.strip() for server in settings.bootstrap.split(",")]
    for server in servers:
        host, _, port = server.rpartition(":")
        if not host or "/" in host or "@" in host or not port.isdecimal() or not 0 < int(port) < 65536:
            raise StilltrueError("expected Kafka's bootstrap address as host:port, or several separated by commas")
    options: dict[str, Any] = {
        "bootstrap_servers": servers,
        "client_id": "stilltrue",
        "security_protocol": settings.security_protocol,
        "bootstrap_timeout_ms": int(settings.timeout * 1000),
        "request_timeout_ms": int(settings.timeout * 1000),
        "reconnect_backoff_max_ms": 2000,
    }
    if "SASL" in settings.security_protocol:
        from stilltrue.infra.kafka.logins import login_options

        options |= login_options(settings)
    if "SSL" in settings.security_protocol:
        options["ssl_context"] = _tls(settings)
    return options


def _tls(settings: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ssl_cafile)
        if settings.ssl_certfile:
            password = settings.ssl_password.get_secret_value() if settings.ssl_password else ""
            context.load_cert_chain(settings.ssl_certfile, settings.ssl_keyfile, password)
    except OSError as error:
        files = ", ".join(map(str, filter(None, [settings.ssl_cafile, settings.ssl_certfile, settings.ssl_keyfile])))
        raise StilltrueError(f"cannot load the PEM files for Kafka's TLS ({files}): {error.strerror}") from None
    return context
