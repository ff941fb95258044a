"""One of the sweep's two processes. It must print nothing, with every warning and log level switched on."""

import gc
import hashlib
import json
import logging
import resource
import signal
import sys
import time
import warnings
from collections import Counter
from random import Random

import nested
import unread
from moto.core.base_backend import BaseBackend

from cloudenv import Episode
from cloudenv.aws import catalog, support, treatments
from cloudenv.aws.emulator import fast, guard
from cloudenv.aws.emulator.backends import Backends
from cloudenv.aws.errors import AwsError
from cloudenv.aws.sampling import exaggerations, sweep_service
from cloudenv.aws.sampling.hosts import real_hosts
from cloudenv.models import OperationResult
from cloudenv.server.endpoint.addresses import Addresses, AddressForm
from cloudenv.server.endpoint.translation import Translation

MEMORY_CAP = 3 * 2**30
SLOW_SECONDS, HANG_SECONDS = 2, 10  # of CPU time
STATES = (Backends, BaseBackend)
COUNTS = ("operations", "supported", "succeeded", "calls", "InternalFailure", "extremes")


class Hang(BaseException):
    pass


class Sweep:
    """One service's sweep. Subclasses add what they check at each step."""

    def __init__(self, service: str, seed: int) -> None:
        self.service, self.seed = service, seed
        self.episode = Episode("sandbox", seed=seed)
        self.observations: list[tuple[str, str]] = []
        self.problems: list[str] = []
        self.failures: dict[str, None] = {}
        self.counts = Counter(dict.fromkeys(COUNTS, 0))
        self.succeeded: set[str] = set()
        self.slowest = 0.0

    def run(self) -> None:
        names = catalog.operation_names(self.service)
        self.supported = [name for name in names if support.supported(self.service, name)]
        unsupported = dict.fromkeys(set(names) - set(self.supported), False)

        def step(action: dict) -> dict | None:
            """One call is enough for an operation that is not supported."""
            if action["service"] == self.service and action["operation"] in unsupported:
                if unsupported[action["operation"]]:
                    return None
                unsupported[action["operation"]] = True
            return self.step(action)

        sweep_service(self.service, self.seed, step)
        self.counts.update(
            operations=len(names), supported=len(self.supported), succeeded=len(self.succeeded)
        )

    def step(self, action: dict) -> dict | None:
        text = self.take(self.episode, action)
        self.observations.append((label(action), hashlib.sha256(text.encode()).hexdigest()))
        outcome = self.episode.observation.operation_result
        self.counts["calls"] += 1
        if outcome.error and outcome.error.code == "InternalFailure":
            self.counts["InternalFailure"] += 1
            self.failures[f"{action['operation']}: {outcome.error.message}"] = None
        if not outcome.error and action["service"] == self.service:
            self.succeeded.add(action["operation"])
        if hosts := real_hosts(as_a_client_sees(outcome)):
            self.problems.append(f"{label(action)}: a client of the endpoint is given {min(hosts)}")
        return outcome.result

    def take(self, episode: Episode, action: dict) -> str:
        """Steps, and returns the observation as JSON."""
        started = time.process_time()
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        try:
            observation = episode.step(action)
            text = observation.model_dump_json(exclude={"episode_id"})
            json.dumps(observation.operation_result.result, allow_nan=False)
        except (Exception, Hang) as error:
            self.problems.append(f"{label(action)}: {error!r:.300} escaped")
            return ""
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            episode.history.clear()
        seconds = time.process_time() - started
        self.slowest = max(self.slowest, seconds)
        if seconds > SLOW_SECONDS:
            self.problems.append(f"{label(action)}: took {seconds:.1f} s")
        error = observation.operation_result.error
        if error and (error.code == guard.CODE or "MemoryError" in error.message):
            self.problems.append(f"{label(action)}: {error.message}")
        return text

    def report(self) -> dict:
        fields = ("service", "observations", "problems", "counts", "slowest")
        return {name: getattr(self, name) for name in fields} | {"failures": list(self.failures)}


class First(Sweep):
    """Forks at every step, tries extreme payloads, and keeps a second episode beside the first."""

    def __init__(self, service: str, seed: int, extremes: int) -> None:
        super().__init__(service, seed)
        self.extremes = extremes
        self.exaggerated: set[str] = set()

    def run(self) -> None:
        neighbour = Episode("sandbox", seed=self.seed)
        reads = []

        def populate(action: dict) -> dict | None:
            if len(reads) == 40 or not support.supported(action["service"], action["operation"]):
                return None
            self.take(neighbour, action)
            result = neighbour.observation.operation_result.result
            if result and catalog.effect_of(action["service"], action["operation"]) is catalog.Effect.READ:
                reads.append(action)
            return result

        sweep_service(
            self.service,
            self.seed,
            lambda action: None if "Delete" in action["operation"] else populate(action),
        )
        undisturbed = neighbour.fork()
        expected = [self.take(undisturbed, action) for action in reads]
        super().run()
        self.problems += [*unread.problems(self.service), *nested.problems(self.service)]
        for action, text in zip(reads, expected, strict=True):
            if self.take(neighbour, action) != text:
                self.problems.append(f"{label(action)}: the episode beside it changed")

    def step(self, action: dict) -> dict | None:
        if action["operation"] not in self.supported:
            return super().step(action)
        before = self.episode.fork()
        twin = before.fork()
        result = super().step(action)
        if hashlib.sha256(self.take(twin, action).encode()).hexdigest() != self.observations[-1][1]:
            self.problems.append(f"{label(action)}: a fork gave other bytes")
        if result is not None and action["operation"] not in self.exaggerated:
            self.exaggerated.add(action["operation"])
            self.exaggerate(before, action)
        if result and "Filters" not in action["payload"]:
            self.filter_out(before, action, result)
        return result

    def filter_out(self, before: Episode, action: dict, result: dict) -> None:
        """A handler may read its filters, and yet pass over a name that it does not know."""
        operation = catalog.find_operation(action["service"], action["operation"])
        has_items = any(each and isinstance(each, list) for each in result.values())
        takes = getattr(operation.model.input_shape, "members", ())
        declared = treatments.entries(operation, "harmless", "unused")
        if has_items and "Filters" in takes and all(each.path != "Filters" for each in declared):
            episode, filters = before.fork(), [{"Name": "no-such-name", "Values": ["nothing"]}]
            self.take(episode, action | {"payload": action["payload"] | {"Filters": filters}})
            problem = f"{operation.service} {operation.name}: it ignores a filter that it does not know"
            if episode.observation.operation_result.result == result and problem not in self.problems:
                self.problems.append(problem)

    def exaggerate(self, before: Episode, action: dict) -> None:
        variations = list(exaggerations(action)) if self.extremes else []
        random = Random(f"{self.seed} {action['operation']}")
        for variation in random.sample(variations, min(self.extremes, len(variations))):
            self.counts["extremes"] += 1
            episode = before.fork()
            self.take(episode, variation)
            episode.fork()


class Rerun(Sweep):
    """Takes no fast path, and never forks, so undoing replays long journals.

    A second episode leaves out the calls that fail.
    """

    def __init__(self, service: str, seed: int, extremes: int) -> None:
        super().__init__(service, seed)
        self.flawless = Episode("sandbox", seed=seed)

    def run(self) -> None:
        with fast.switched_off():
            super().run()

    def step(self, action: dict) -> dict | None:
        result = super().step(action)
        self.take(self.flawless, {"service": "internal", "operation": "Skip"} if result is None else action)
        if result is not None and not alike(
            action, result, self.flawless.observation.operation_result.result
        ):
            self.problems.append(f"{label(action)}: an earlier call changed something though it failed")
        return result


def alike(action: dict, result: dict, flawless: dict | None) -> bool:
    """CloudTrail records failed calls, as on AWS, so only its other events are compared."""
    if action["operation"] != "LookupEvents" or flawless is None:
        return result == flawless
    ours, theirs = (
        [
            (each["EventTime"], each["EventName"])
            for each in page["Events"]
            if '"errorCode"' not in each["CloudTrailEvent"]
        ]
        for page in (result, flawless)
    )
    return ours == theirs[: len(ours) if "NextToken" in result else None]


def as_a_client_sees(outcome: OperationResult) -> object:
    translation = Translation(Addresses("http://127.0.0.1:1"))
    if error := outcome.error:
        return translation.error(AwsError(error.code, error.message, **error.details))
    operation = catalog.find_operation(outcome.service, outcome.operation)
    return translation.outward(operation, outcome.result, AddressForm.LIVE)


def label(action: dict) -> str:
    payload = {name: f"{value!r:.60}" for name, value in action.get("payload", {}).items()}
    largest_first = sorted(payload, key=lambda name: -len(payload[name]))
    return f"{action['service']} {action['operation']} " + " ".join(
        f"{n}={payload[n]}" for n in largest_first[:5]
    )


def hang(*_: object) -> None:
    raise Hang


def states_alive() -> int:
    gc.collect()
    return sum(
        count for kind, count in Counter(map(type, gc.get_objects())).items() if issubclass(kind, STATES)
    )


def main(role: str, path: str, seed: str, extremes: str, *services: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    signal.signal(signal.SIGVTALRM, hang)
    logging.basicConfig(level=logging.DEBUG)
    # botocore notes each model that it reads, once in a process.
    logging.getLogger("botocore.loaders").setLevel(logging.INFO)
    warnings.simplefilter("always")
    Episode("sandbox", seed=int(seed))
    alive = states_alive()
    with open(path, "w") as reports:
        for service in services:
            sweep = (First if role == "first" else Rerun)(service, int(seed), int(extremes))
            try:
                sweep.run()
            except Exception as error:
                sweep.problems.append(f"{service}: {error!r:.300} after {sweep.observations[-1:]}")
            report = sweep.report()
            del sweep
            alive, before = states_alive(), alive
            if alive > before:
                report["problems"].append(f"{service}: a finished episode's state is still in memory")
            print(json.dumps(report), file=reports, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
