"""One throwaway Apache Kafka node on loopback. `python -m stilltrue.infra.deploy.broker` runs it on port 9092."""

import argparse
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.infra.deploy.certificates import write_identity
from stilltrue.infra.deploy.jars import KAFKA_VERSION, find_jars, find_java
from stilltrue.infra.deploy.loopback import HOST, free_ports

SECURED = ("SSL", "SASL_PLAINTEXT", "SASL_SSL")
STARTUP_SECONDS = 180
# A small heap and the quick compiler alone: this node starts often and carries little.
JVM = ("-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true")
PROPERTIES = {
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "num.partitions": 3,
    "offsets.topic.num.partitions": 1,
    "replica.lag.time.max.ms": 5000,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 6000,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "log.cleaner.backoff.ms": 500,
    "log.index.size.max.bytes": 1 << 20,
    "num.network.threads": 1,
    "num.io.threads": 2,
}


class Broker:
    """`with Broker() as node:` starts it; leaving the block stops it and deletes its data.

    With `secured` it also listens for SSL (client certificate required), SASL_PLAINTEXT and SASL_SSL.
    With `beside` it is a further broker, of that `number`, in the other's cluster.
    """

    username = "agent"

    def __init__(
        self,
        port: int | None = None,
        *,
        secured: bool = False,
        beside: "Broker | None" = None,
        number: int = 1,
        replicas: int = 1,
    ) -> None:
        """`replicas` is how many the cluster keeps of its own topics, and of those that name no number."""
        self._java = [find_java(), *JVM, "-cp", f"{find_jars()}/*"]
        self._folder = Path(tempfile.mkdtemp(prefix="stilltrue-kafka-"))
        self._properties = self._folder / "server.properties"
        self.data = self._folder / "data"
        self._log = self._folder / "server.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._secured, self.number, self._replicas = secured, number, replicas
        self._controller: Broker = beside or self
        self._cluster_id: str = beside._cluster_id if beside else secrets.token_hex(11)
        listeners = ("PLAINTEXT", *(() if beside else ("CONTROLLER",)), *(SECURED if secured else ()))
        self._ports = dict(zip(listeners, free_ports(len(listeners)), strict=True))
        if port:
            self._ports["PLAINTEXT"] = port
        self.password = secrets.token_hex(12)
        self.certificate_file = self._folder / "certificate.pem"
        self.key_file = self._folder / "key.pem"

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def bootstrap(self) -> str:
        return self.address("PLAINTEXT")

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def address(self, security_protocol: str) -> str:
        return f"{HOST}:{self._ports[security_protocol]}"

    def start(self) -> None:
        """Start, on the same ports and data as before, and wait until it serves."""
        if self.running:
            return
        try:
            socket.create_server((HOST, self._ports["PLAINTEXT"])).close()
        except OSError as error:
            raise UnavailableError(f"cannot listen on {self.bootstrap}: {error.strerror}") from None
        if not self._properties.exists():
            self._format()
        with self._log.open("wb") as log:
            command = [*self._java, "kafka.Kafka", str(self._properties)]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        deadline = time.monotonic() + STARTUP_SECONDS
        while "Kafka Server started" not in (said := self._log.read_text(errors="replace")):
            if not self.running or time.monotonic() > deadline:
                self.kill()
                raise UnavailableError(f"Kafka did not start. Its log ends:\n{said[-3000:]}")
            time.sleep(0.1)

    def stop(self) -> None:
        """Shut down in good order."""
        if self._process:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(30)
        self.kill()

    def kill(self) -> None:
        """End it as a crash would."""
        if self._process:
            self._process.kill()
            self._process.wait()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Its connections stay open and nothing answers, as when the network drops its packets."""
        assert self._process
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _format(self) -> None:
        properties = PROPERTIES | {
            "log.dirs": self.data.as_posix(),
            "listeners": ",".join(f"{name}://{self.address(name)}" for name in self._ports),
            "listener.security.protocol.map": ",".join(
                f"{name}:{name if name in SECURED else 'PLAINTEXT'}" for name in {*self._ports, "CONTROLLER"}
            ),
            "controller.quorum.bootstrap.servers": self._controller.address("CONTROLLER"),
            "process.roles": "broker,controller" if self._controller is self else "broker",
            "node.id": self.number,
            "offsets.topic.replication.factor": self._replicas,
            "default.replication.factor": self._replicas,
            "min.insync.replicas": self._replicas // 2 + 1,
        }
        options = ["--standalone" if self._controller is self else "--no-initial-controllers"]
        options += ["--cluster-id", self._cluster_id, "--config", str(self._properties)]
        if self._secured:
            properties |= self._security()
            options += ["--add-scram", f"SCRAM-SHA-512=[name={self.username},password={self.password}]"]
        self._properties.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        done = subprocess.run([*self._java, "kafka.tools.StorageTool", "format", *options], capture_output=True)
        if done.returncode:
            raise UnavailableError(f"Kafka could not format its storage:\n{done.stderr.decode()[-3000:]}")

    def _security(self) -> dict[str, str]:
        write_identity(self.certificate_file, self.key_file)
        properties = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.key_file.as_posix(),
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificate_file.as_posix(),
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
        }
        package = "org.apache.kafka.common.security"
        for listener in ("listener.name.sasl_plaintext", "listener.name.sasl_ssl"):
            properties[f"{listener}.plain.sasl.jaas.config"] = (
                f'{package}.plain.PlainLoginModule required user_{self.username}="{self.password}";'
            )
            properties[f"{listener}.scram-sha-512.sasl.jaas.config"] = f"{package}.scram.ScramLoginModule required;"
            properties[f"{listener}.oauthbearer.sasl.jaas.config"] = (
                f'{package}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker" '
                'unsecuredValidatorRequiredScope="kafka";'
            )
        return properties


def main() -> None:
    parser = argparse.ArgumentParser(description="Run one Apache Kafka node on loopback until interrupted.")
    parser.add_argument("--port", type=int, default=9092)
    port = parser.parse_args().port
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Starting Apache Kafka {KAFKA_VERSION}; the first run fetches its jars with Maven.", flush=True)
    try:
        with suppress(KeyboardInterrupt), Broker(port) as node:
            print(f"Kafka is listening on {node.bootstrap}. Ctrl-C stops it and deletes its topics.", flush=True)
            while node.running:
                time.sleep(0.5)
            sys.exit("Kafka stopped by itself.")
    except StilltrueError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
