"""Opens a Kafka client's network, and mends what kafka-python 3.0 gets wrong there.

Its constructors retry a refused password until they time out, raise that timeout whatever the cause was,
and leave their thread and sockets open, which a long outage would pile up. Its transports drop what arrives together
with the end of the connection, as a broker's refusal often does. It accepts `allow_auto_create_topics` and
never passes it on, so a consumer would bring back a topic that was deleted.
"""

from typing import Any

from kafka import errors
from kafka.net.compat import KafkaNetClient


class FirstContact:
    def __init__(self) -> None:
        self._network: Any = None
        self._failure: Exception | None = None

    def open_network(self, **config: Any) -> Any:
        """What a client takes as its `kafka_client`."""
        self._network = KafkaNetClient(**config)
        self._network.cluster.config["allow_auto_create_topics"] = config.get("allow_auto_create_topics", False)
        get_connection = self._network._manager.get_connection

        def watched(*arguments: Any, **options: Any) -> Any:
            if isinstance(self._failure, errors.SaslAuthenticationFailedError | errors.UnsupportedSaslMechanismError):
                raise self._failure
            connection = get_connection(*arguments, **options)
            connection.init_future.add_errback(self._failed)
            return connection

        self._network._manager.get_connection = watched
        _read_to_the_end(self._network._manager)
        return self._network

    def established(self) -> None:
        del self._network._manager.get_connection

    def abandon(self) -> Exception | None:
        """Close what was opened, and give the most telling failure."""
        failure = self._failure
        if self._network:
            self._network.close()
        return failure

    def _failed(self, error: Exception) -> None:
        # The last attempt is often cut short by the deadline, and says less than those before it.
        if self._failure is None or not isinstance(error, errors.RetriableError):
            self._failure = error


def _read_to_the_end(manager: Any) -> None:
    build = manager._build_transport

    async def built(*arguments: Any, **options: Any) -> Any:
        transport = await build(*arguments, **options)
        receive = transport._sock_recv

        def received() -> tuple[bytes, Exception | None]:
            data, error = receive()
            return data, None if data else error  # the next read meets the end again

        transport._sock_recv = received
        return transport

    manager._build_transport = built
