"""A broker that speaks the Kafka protocol: noida-db, or the real one named by SCENEWATCH_TEST_BROKER."""

import importlib.util
import json
import os
import signal
import subprocess
import uuid
from contextlib import closing
from pathlib import Path

from kafka import KafkaConsumer, TopicPartition
from kafka.admin import KafkaAdminClient

from tests.servers import free_port, is_listening, unavailable, wait_until


def new_topic():
    return f"scenewatch-test-{uuid.uuid4().hex[:12]}"


class Broker:
    """`with Broker(folder) as broker:` gives a running one, at `broker.address`.

    An outside broker cannot be stopped, so pass `own=True` to get one that can.
    """

    def __init__(self, folder, own=False):
        self._folder = Path(folder)
        self._process = None
        self._outside = None if own else os.environ.get("SCENEWATCH_TEST_BROKER")
        self.port = free_port()
        self.address = self._outside or f"127.0.0.1:{self.port}"

    def start(self):
        if self._outside or self._process:
            return
        package = importlib.util.find_spec("noida_db")
        if package is None:
            unavailable("needs a broker: pip install noida-db")
        program = Path(package.origin).with_name("noida-db")
        self._folder.mkdir(parents=True, exist_ok=True)
        options = ["--host", "127.0.0.1", "--kafka-port", str(self.port), "--data-dir", self._folder]
        log = self._folder / "broker.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [program, "start", "--only", "kafka", *options], stdout=output, stderr=output
            )
        wait_until(lambda: is_listening(self.port) or self._process.poll() is not None, "the broker to start")
        if self._process.poll() is not None:
            self._process = None
            unavailable(f"needs a broker, and noida-db does not run here: {log.read_text()[-300:]}")

    def stop(self, save=True):
        """When killed, noida-db forgets its last second."""
        if self._process:
            self._process.send_signal(signal.SIGTERM if save else signal.SIGKILL)
            self._process.wait()
            self._process = None

    def create_topic(self, partitions=3, **configs):
        topic = new_topic()
        settings = {key.replace("_", "."): str(value) for key, value in configs.items()}
        with closing(KafkaAdminClient(bootstrap_servers=self.address)) as admin:
            admin.create_topics(
                {topic: {"num_partitions": partitions, "replication_factor": 1, "configs": settings}}
            )
        return topic

    def consumer(self, topic):
        """A consumer at the start of every partition of an existing topic."""
        consumer = KafkaConsumer(
            bootstrap_servers=self.address,
            auto_offset_reset="earliest",
            fetch_max_wait_ms=20,
            # noida-db answers nobody while it saves its whole log, so ask rarely and wait long.
            max_partition_fetch_bytes=30_000_000,
            bootstrap_timeout_ms=200_000,
            request_timeout_ms=200_000,
        )
        partitions = wait_until(lambda: consumer.partitions_for_topic(topic), f"the topic {topic}")
        consumer.assign([TopicPartition(topic, partition) for partition in partitions])
        return consumer

    def records(self, topic):
        """Everything that the topic holds now, in order for each partition."""
        with closing(self.consumer(topic)) as consumer:
            ends = consumer.end_offsets(list(consumer.assignment()))
            while any(consumer.position(partition) < end for partition, end in ends.items()):
                for batch in consumer.poll(200, max_records=10_000).values():
                    yield from batch

    def events(self, topic):
        return [json.loads(record.value) for record in self.records(topic)]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(save=False)
