"""`scenewatch deliver`, and the delivery options that `run` shares."""

import logging
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from pipeline.cli.logs import LogFormat, LogFormatOption, start_logging
from pipeline.cli.results_folder import FolderArgument, open_store
from pipeline.cli.signals import on_stop_signals
from pipeline.errors import UsageError
from sinks.store import Store
from sinks.store.outbox import Outbox, remembered

log = logging.getLogger(__name__)

KafkaOption = Annotated[
    str | None, Option(metavar="HOST:PORT", help="Publish events to these brokers, separated by commas.")
]
TopicOption = Annotated[str | None, Option(help="The Kafka topic.", show_default="scenewatch.events")]


class Kind(StrEnum):
    kafka = "kafka"
    webhook = "webhook"


def deliver(
    folder: FolderArgument,
    config: Annotated[
        Path | None, Option("--config", "-c", help="Take the destinations from this config.")
    ] = None,
    kafka: KafkaOption = None,
    topic: TopicOption = None,
    set_aside: Annotated[bool, Option("--set-aside", help="Also try the events that were refused.")] = False,
    again: Annotated[Kind | None, Option(help="Send every stored event to this destination again.")] = None,
    forget: Annotated[Kind | None, Option(help="Drop this destination, and send nothing.")] = None,
    log_format: LogFormatOption = LogFormat.plain,
) -> None:
    """Send the events that wait in a results folder, to where its run sent them."""
    start_logging(log_format)
    from pipeline.results.destinations import recall_routes, register
    from pipeline.results.folder import claim
    from sinks.delivery.dispatch import Dispatch, counted
    from sinks.text.event_log import EventLog
    from sinks.text.summary import update_delivery

    with ExitStack() as resources:
        store = resources.enter_context(open_store(folder))
        resources.callback(claim(folder).release)
        if forget:
            _outbox(store, forget).forget()
            log.info("Events in %s no longer wait for %s.", folder, forget)
            return
        routes = recall_routes(store, config, kafka, topic)
        destinations = register(store, routes)
        if again:
            _outbox(store, again).rewind()
        dispatch = Dispatch(store, destinations, retry_refused=set_aside)
        on_stop_signals(dispatch.abandon, dispatch.abandon)
        dispatch.close()
        for courier in dispatch.couriers:
            log.info("Delivered %s to %s.", counted(courier.delivered), courier.title)
        EventLog(store).close()  # After a crash, it may lack the last commit.
        update_delivery(folder, dispatch.summary())
    raise typer.Exit(0 if dispatch.ok else 1)


def _outbox(store: Store, kind: Kind) -> Outbox:
    if kind not in remembered(store):
        raise UsageError(f"{store.path.parent} has no {kind} destination. Leave the option out.")
    return Outbox(store, kind)
