"""Log groups, which the pipeline's own services write to."""

from moto.logs.models import LogsBackend

from cloudenv.aws.account import Account


def append(account: Account, region: str, group_name: str, stream_name: str, lines: list[str]) -> None:
    backend = account.backend(LogsBackend, region)
    if group_name not in backend.groups:
        backend.create_log_group(group_name, tags={})
    group = backend.groups[group_name]
    if stream_name not in group.streams:
        group.create_log_stream(stream_name)
    timestamp = int(account.now * 1000)
    group.streams[stream_name].put_log_events([{"timestamp": timestamp, "message": line} for line in lines])
