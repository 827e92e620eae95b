"""What the server tells Prometheus. No label is a client's own words."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

SECONDS = [0.01, 0.05, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300]
SIZES = [1, 2, 4, 8, 16, 32, 64]


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Counter(
            "styletx_requests", "Requests answered", ["route", "status"], registry=own
        )
        self.seconds = Histogram(
            "styletx_request_seconds", "Time to answer", ["route"], buckets=SECONDS, registry=own
        )
        self.texts = Counter("styletx_texts", "Texts rewritten", ["status"], registry=own)
        self.batches = Histogram(
            "styletx_batch_texts", "Texts in a batch", buckets=SIZES, registry=own
        )
        self.waiting = Gauge("styletx_waiting_texts", "Texts in the queue", registry=own)
