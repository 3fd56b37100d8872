"""Prometheus metrics. No label names a tenant, a subject, an agent or a key."""

import threading
import time
from collections import Counter as Tally
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.records import STATUSES, Result

FRESH_SECONDS = 1.0
"""How long the ledger's counts are reused, so that scraping cannot become a load on the database."""

_records = Counter("stilltrue_records", "Records that this process took in, by status.", ["status"], registry=None)
_requests = Counter("stilltrue_http_requests", "Requests answered.", ["method", "route", "code"], registry=None)
_latency = Histogram("stilltrue_http_request_seconds", "Time to answer.", ["method", "route"], registry=None)
_lag: Mapping[tuple[str, int], int] = {}
_lag_seen_at = 0.0

for _status in STATUSES:
    _records.labels(_status)


class _Progress(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def position(self) -> int: ...


class _Standing(Protocol):
    @property
    def position(self) -> int: ...
    @property
    def received(self) -> Mapping[str, int]: ...
    @property
    def waiting(self) -> int: ...
    @property
    def quarantined(self) -> int: ...
    @property
    def open_reviews(self) -> int: ...
    @property
    def unresolved(self) -> int: ...
    @property
    def unread(self) -> int: ...
    @property
    def clock_ahead(self) -> bool: ...
    @property
    def projections(self) -> Sequence[_Progress]: ...


class Watched(Protocol):
    """What the metrics need of a ledger."""

    def on_close(self, callback: Callable[[], object]) -> None: ...
    def status(self) -> _Standing: ...


def observe_batch(results: Iterable[Result], lag: Mapping[tuple[str, int], int] | None = None) -> None:
    """Count a batch's statuses. `lag` is that of every partition, by topic and number."""
    global _lag, _lag_seen_at
    for status, count in Tally(result.status for result in results).items():
        _records.labels(status).inc(count)
    if lag is not None:
        _lag, _lag_seen_at = dict(lag), time.time()


def observe_request(method: str, route: str, code: int, seconds: float) -> None:
    """`route` is the route's template, never the path that was asked for."""
    _requests.labels(method, route, code).inc()
    _latency.labels(method, route).observe(seconds)


def registry_for(ledger: Watched) -> CollectorRegistry:
    """This process's metrics, and the ledger's."""
    registry = CollectorRegistry()
    for collector in (_records, _requests, _latency, _Gauges(ledger.status)):
        registry.register(collector)
    ProcessCollector(registry=registry)
    return registry


def serve_metrics(ledger: Watched, port: int, host: str = "127.0.0.1") -> int:
    """Answer scrapes in a thread until the ledger closes. Returns the port, which 0 leaves to the system."""
    try:
        server, _ = start_http_server(port, host, registry_for(ledger))
    except OSError as error:
        raise StilltrueError(f"cannot serve metrics on {host}:{port}: {error.strerror}; choose another port") from None
    ledger.on_close(server.server_close)
    ledger.on_close(server.shutdown)
    return server.server_port


class _Gauges(Collector):
    def __init__(self, status: Callable[[], _Standing]) -> None:
        self._status = status
        self._lock = threading.Lock()
        self._standing: _Standing | None = None
        self._stale_at = 0.0

    def collect(self) -> Iterator[Metric]:
        lag = GaugeMetricFamily("stilltrue_kafka_lag", "Messages not yet stored.", labels=["topic", "partition"])
        for (topic, partition), messages in _lag.items():
            lag.add_metric([topic, str(partition)], messages)
        yield lag
        if _lag_seen_at:
            yield GaugeMetricFamily("stilltrue_kafka_lag_timestamp_seconds", "When lag was last read.", _lag_seen_at)
        standing = self._read()
        yield GaugeMetricFamily("stilltrue_database_up", "Whether the database answers.", standing is not None)
        if standing is None:
            return
        yield GaugeMetricFamily("stilltrue_log_position", "Events in the log.", standing.position)
        yield GaugeMetricFamily("stilltrue_reviews_open", "Items in the review queue.", standing.open_reviews)
        yield GaugeMetricFamily("stilltrue_records_waiting", "Changes that wait for their target.", standing.waiting)
        yield GaugeMetricFamily("stilltrue_records_quarantined", "Records in quarantine.", standing.quarantined)
        yield GaugeMetricFamily("stilltrue_facts_unresolved", "Facts that wait for the models.", standing.unresolved)
        yield GaugeMetricFamily("stilltrue_turns_unread", "Turns that wait for a language model.", standing.unread)
        yield GaugeMetricFamily("stilltrue_clock_ahead", "Whether recorded time is far ahead.", standing.clock_ahead)
        received = CounterMetricFamily("stilltrue_ledger_records", "Records ever received.", labels=["status"])
        for status, count in standing.received.items():
            received.add_metric([status], count)
        yield received
        behind = GaugeMetricFamily("stilltrue_projection_lag", "Events not yet projected.", labels=["projection"])
        for progress in standing.projections:
            behind.add_metric([progress.name], standing.position - progress.position)
        yield behind

    def _read(self) -> _Standing | None:
        with self._lock:
            if time.monotonic() >= self._stale_at:
                try:
                    self._standing = self._status()
                except StilltrueError:
                    self._standing = None
                self._stale_at = time.monotonic() + FRESH_SECONDS
            return self._standing
