"""Plays a solution without its replays: its redrives, moves, resends and rewinds."""

from cloudenv.aws.catalog import find_operation
from cloudenv.call_specs import CallSpec
from cloudenv.episode import Episode
from cloudenv.models import Json
from cloudenv.tasks.incidents import as_played
from cloudenv.walkthrough import Walkthrough

_SENDS = (
    "StartMessageMoveTask", "SendMessage", "SendMessageBatch", "Publish", "PublishBatch", "PutEvents",
    "StartReplay", "PutRecord", "PutRecordBatch", "PutRecords", "Invoke", "StartExecution", "RedriveExecution",
)  # fmt: skip
_UPLOADS = ("PutObject", "CopyObject")


def solve_without_replays(episode: Episode) -> None:
    walk = _WithoutReplays(episode)
    walk.play(walk.solution_of(episode.task))


class _WithoutReplays(Walkthrough):
    def __init__(self, episode: Episode) -> None:
        super().__init__(episode.task, episode.options.seed, episode.options.split, episode)
        self._sources = {str(each.source) for each in as_played(episode.task).connections}
        self._unsent: set[str] = set()

    def take(self, spec: CallSpec, action: Json) -> None:
        operation = spec.service != "internal" and find_operation(spec.service, spec.operation).name
        payload = action.get("payload", {})
        # An upload is an event only where something listens. Elsewhere it puts a file back.
        if operation in _SENDS or (operation in _UPLOADS and f"s3:{payload['Bucket']}" in self._sources):
            self._unsent.add(payload.get("MessageBody"))
        elif "StartingPosition" in payload:
            kept = {name: value for name, value in payload.items() if name != "StartingPositionTimestamp"}
            super().take(spec, action | {"payload": kept | {"StartingPosition": "LATEST"}})
        # Half of a move would lose the event, which no lazy agent does.
        elif not (operation == "DeleteMessage" and self._is_unsent(payload["ReceiptHandle"])):
            super().take(spec, action)

    def _is_unsent(self, handle: str) -> bool:
        seen = (message for each in self.exchanges for message in each.result.get("Messages", ()))
        return any(each["ReceiptHandle"] == handle and each["Body"] in self._unsent for each in seen)
