"""A floor to compare against: well-formed calls, chosen at random, on the resources in view."""

from random import Random

from cloudenv.aws.catalog import SERVICES, operation_names
from cloudenv.aws.sampling import Sampler
from cloudenv.models import CloudObservation, Json


class RandomAgent:
    def __init__(self, seed: str) -> None:
        self._random = Random(seed)
        self._sampler = Sampler(seed)
        self._last: Json = {}

    def act(self, observation: CloudObservation) -> Json:
        if observation.operation_result and observation.operation_result.result:
            self._sampler.learn(self._last, observation.operation_result.result)
        graph = observation.current_pipeline_state
        nodes = [node for node in graph.nodes if node.service in SERVICES] if graph else []
        node = self._random.choice(nodes) if nodes else None
        service = node.service if node else self._random.choice(SERVICES)
        self._last = self._sampler.action(service, self._random.choice(operation_names(service)), optional=0)
        payload = self._last["payload"]
        if node and payload:
            # The first parameter is nearly always the main identifier, which `instance_id` fills.
            del payload[next(iter(payload))]
            self._last["instance_id"] = node.name
        return self._last
