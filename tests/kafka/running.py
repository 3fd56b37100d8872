"""Running the consumer inside a test, and seeing what it stored."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from sqlalchemy import text

from stilltrue.consumers.kafka.consumer import Consumer
from stilltrue.consumers.kafka.subscription import Subscription


def consumer(ledger, settings, source, **options):
    subscription = source if isinstance(source, Subscription) else Subscription([source.name])
    return Consumer(options.pop("through", None) or ledger, settings, subscription, **options)


def drain(ledger, settings, source, **options):
    """Consume until idle, and give the results."""
    results = []
    consumer(ledger, settings, source, on_batch=lambda batch, _: results.extend(batch), **options).run(until_idle=True)
    return results


@contextmanager
def consuming(ledger, settings, source, **options):
    """Consume in a thread for the length of the block. Gives the run's future, and raises what the run raised."""
    running = consumer(ledger, settings, source, **options)
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(running.run)
        try:
            yield run
        finally:
            running.stop()
    run.result()


def stored(ledger):
    """The subject of every stored record, so that one stored twice shows twice."""
    with ledger.parts.database.reading() as connection:
        return sorted(connection.scalars(text("select subject from records where not replaced")))
