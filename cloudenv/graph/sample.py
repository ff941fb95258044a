"""The event that a pipeline carries, and others like and unlike it."""

import json
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple
from zlib import crc32

from cloudenv.models import Json

_LARGE = 20_000  # characters


class Particulars(NamedTuple):
    """What an event needs in order to get through a stack that somebody else designed."""

    fields: str = "{}"  # more of its body, as JSON so that a sample can be hashed
    attributes: str = "{}"  # more of a message's
    keys: tuple[tuple[str, str], ...] = ()  # the name and type of each key of the table that it is a row of
    request: tuple[str, str, str] | None = None  # the stage, verb and path that an API's clients use


class Sample(NamedTuple):
    """The objective gives the first three fields. The rest are for hidden events."""

    type: str
    source: str
    key: str
    mark: str = ""  # in its key and its body, to follow it by
    padding: int = 0
    created_by: str = "Put"
    wrapped: bool = False  # in a service's own envelope, so that its type does not show
    particulars: Particulars | None = None

    @property
    def body(self) -> Json:
        if self.wrapped:
            return {"Message": self.mark}
        more = {"ref": self.mark, "lines": [{"quantity": 2}], "note": "n" * self.padding}
        own = {"type": self.type, **(json.loads(self.particulars.fields) if self.particulars else {})}
        return own | more if self.mark else own

    @property
    def attributes(self) -> dict[str, tuple[str, str]]:
        """The type and the value of each that it has as a message."""
        own = {"type": self.type, **(json.loads(self.particulars.attributes) if self.particulars else {})}
        return {
            name: ("String" if isinstance(each, str) else "Number", str(each)) for name, each in own.items()
        }

    @property
    def near_miss(self) -> str:
        """The type as someone might mistype it in a filter."""
        return self.type.title() if self.type.title() != self.type else self.type.lower() + "s"

    @property
    def text(self) -> str:
        return json.dumps(self.body)


class Hidden(NamedTuple):
    """The first four are what the pipeline is for. Each of the rest is unlike those in the way that it says."""

    usual: Sample
    large: Sample
    wrapped: Sample
    uploaded_in_parts: Sample
    of_another_type: Sample
    from_another_source: Sample
    in_another_folder: Sample
    with_another_suffix: Sample
    unrelated: Sample


@lru_cache(maxsize=256)
def hidden_like(sample: Sample) -> Hidden:
    path = PurePosixPath(sample.key)
    folder, suffix = sample.key.removesuffix(path.name), path.suffix

    # Hidden events follow from this text, so a field that is unset must not show in it.
    as_first_released = str(sample).replace(", particulars=None", "")
    word = f"{crc32(as_first_released.encode()):08x}"
    usual = sample._replace(key=f"{folder}{word}#{suffix}")
    variants = (
        usual,
        usual._replace(key=f"{folder}2031/Q3_{word}#.part-2{suffix}", padding=_LARGE),
        usual._replace(key=f"delivered/{word}#", wrapped=True),
        usual._replace(created_by="CompleteMultipartUpload"),
        usual._replace(type=f"{word}.noted"),
        usual._replace(source=f"{word}.audit"),
        usual._replace(key=f"other/{word}#{suffix}"),
        usual._replace(key=f"{folder}{word}#.bin"),
        usual._replace(type=f"{word}.noted", source=f"{word}.audit", key=f"{word}#"),
    )
    return Hidden(
        *(
            each._replace(mark=f"{word}-{number}", key=each.key.replace(f"{word}#", f"{word}-{number}"))
            for number, each in enumerate(variants)
        )
    )
