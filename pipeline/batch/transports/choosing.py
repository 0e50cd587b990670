"""Where a run's files are analysed: in this process, in others, or on a cluster."""

from detectors.cores import usable_cores
from pipeline.batch.messages import Brief
from pipeline.batch.transports import sizing
from pipeline.batch.transports.demand import Demand
from pipeline.batch.transports.protocol import Transport
from pipeline.batch.transports.spawning import dismiss_spares
from pipeline.batch.transports.threads import Threads
from pipeline.config.settings import Settings
from pipeline.errors import UsageError


def choose(demand: Demand) -> Transport:
    settings, context = demand.settings, demand.context
    if settings.ray or settings.workers:
        if context.images:
            raise UsageError(
                "Pictures cannot leave a worker process. With images=True, leave out workers and ray."
            )
        return _actors(demand) if settings.ray else _processes(demand)
    # A user's objects may share state with the caller's code, so they move only on request.
    if settings.workers == 0 or demand.alone or context.images or context.rules or demand.own_detector:
        return _threads(demand)
    return _processes(demand)


def for_planning(settings: Settings) -> Settings:
    """Those with which the run loads its own copy of a model: a cluster's GPUs may all be elsewhere."""
    if settings.ray and _cluster_gpus(settings):
        return settings.model_copy(update={"device": "cpu", "runtime": "auto", "precision": "auto"})
    return settings


def _threads(demand: Demand) -> Transport:
    dismiss_spares()
    return Threads(
        Brief(demand.context, cores=usable_cores(), slots=sizing.in_process(demand)), demand.models
    )


def _processes(demand: Demand) -> Transport:
    from pipeline.batch.transports.processes import Processes

    gpus = _local_gpus(demand)
    count, slots, cores = sizing.on_this_machine(demand, len(gpus))
    briefs = [demand.sealed_brief(slots, cores, device) for device in gpus or [demand.settings.device]]
    return Processes(briefs, count, slots, polite=demand.with_cameras)


def _actors(demand: Demand) -> Transport:
    from pipeline.batch.transports.ray_cluster import Actors, common_cores, resources

    gpus, out = _cluster_gpus(demand.settings), demand.context.out.absolute()
    slots, per_gpu = sizing.on_a_cluster(resources()[0], common_cores(), gpus)
    brief = demand.sealed_brief(slots, slots, "cuda" if gpus else "cpu", with_weights=True)
    return Actors(
        brief, out, demand.settings.workers, slots, per_gpu, sizing.worker_bytes(demand, bool(gpus))
    )


def _local_gpus(demand: Demand) -> list[str]:
    from detectors.loading import choose_runtime

    settings = demand.settings
    if demand.own_detector or (device := choose_runtime(settings.runtime, settings.device)[1]) == "cpu":
        return []
    if ":" in device:
        return [device]
    import torch

    return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def _cluster_gpus(settings: Settings) -> int:
    from pipeline.batch.transports import ray_cluster

    if settings.device == "cpu" or settings.runtime == "openvino":
        return 0
    gpus = ray_cluster.resources()[1]
    if not gpus and settings.device != "auto":
        raise UsageError(f"The Ray cluster has no GPU for --device {settings.device}. Add one, or use cpu.")
    return gpus
