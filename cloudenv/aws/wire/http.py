"""HTTP messages, and the encodings that SDKs wrap a body in."""

import io
import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

# S3's clients upload in parts of 8 MiB unless told otherwise.
MAX_BODY_BYTES = 9 * 2**20
OVER_THE_LIMIT = f"The request body is over the limit of {MAX_BODY_BYTES // 2**20} MiB."


@dataclass(frozen=True)
class HttpRequest:
    method: str
    path: str  # still percent-encoded
    query: dict[str, list[str]]
    headers: dict[str, str]  # by lower-case name
    body: bytes = b""

    def argument(self, name: str) -> str:
        return self.query.get(name, [""])[0]


class HttpResponse(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


def unwrapped(request: HttpRequest, *, may_be_compressed: bool) -> HttpRequest:
    """The request as if its body had been sent plainly. An S3 object that is gzipped stays so."""
    headers, body = dict(request.headers), request.body
    headers.pop("content-length", None)
    encodings = [each.strip() for each in headers.pop("content-encoding", "").split(",") if each.strip()]
    if "aws-chunked" in encodings or headers.get("x-amz-content-sha256", "").startswith("STREAMING-"):
        body, trailers = _joined(body)
        headers.update(trailers)
        encodings = [each for each in encodings if each != "aws-chunked"]
    if may_be_compressed and encodings == ["gzip"]:
        body, encodings = _decompressed(body), []
    if encodings:
        headers["content-encoding"] = ", ".join(encodings)
    return replace(request, headers=headers, body=body)


def _joined(body: bytes) -> tuple[bytes, dict[str, str]]:
    stream, joined = io.BytesIO(body), bytearray()
    while size := int(stream.readline(256).partition(b";")[0], 16):
        joined += stream.read(min(size, len(body)))
        if stream.read(2) != b"\r\n":
            raise ValueError("a chunk is not of the size that it declares")
    trailers = (line.partition(":") for line in stream.read(4096).decode().splitlines())
    return bytes(joined), {name.lower(): value.strip() for name, _, value in trailers if value}


def _decompressed(body: bytes) -> bytes:
    stream = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)
    plain = stream.decompress(body, MAX_BODY_BYTES + 1)
    if len(plain) > MAX_BODY_BYTES:
        raise ValueError(f"decompressed, it is over the limit of {MAX_BODY_BYTES // 2**20} MiB")
    if not stream.eof:
        raise ValueError("its gzip stream is cut short")
    return plain
