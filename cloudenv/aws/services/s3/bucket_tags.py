"""A bucket's tags, for the services that change them one at a time. S3 can only replace them all."""

from collections.abc import Callable, Iterable

from cloudenv.aws.errors import AwsError
from cloudenv.models import Json

OnTheBucket = Callable[[str, Json], Json]  # makes one of S3's calls, given its other parameters


def read(make: OnTheBucket) -> list[Json]:
    try:
        return list(make("GetBucketTagging", {})["TagSet"])
    except AwsError as error:
        if error.code != "NoSuchTagSet":
            raise
        return []


def change(make: OnTheBucket, added: list[Json], removed: Iterable[str]) -> None:
    named = {*removed, *(each["Key"] for each in added)}
    if tags := [each for each in read(make) if each["Key"] not in named] + added:
        make("PutBucketTagging", {"Tagging": {"TagSet": tags}})
    else:
        make("DeleteBucketTagging", {})
