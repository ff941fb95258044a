"""CRC32C and CRC64NVME, which Python's library lacks."""

from functools import cache

CRC32C = 0x82F63B78
CRC64NVME = 0x9A6C9329AC4BC9B5
_BLOCK = 2048
_BLOCK_BITS = 8 * _BLOCK
_BLOCK_MASK = (1 << _BLOCK_BITS) - 1


def digest(polynomial: int, data: bytes) -> bytes:
    """A loop over the bytes is slow, so all but the last blocks are folded into the next as large integers."""
    width = polynomial.bit_length()
    carry = ones = (1 << width) - 1
    folded = max(0, len(data) // _BLOCK - 2) * _BLOCK
    if not folded:
        return (_feed(polynomial, ones, data) ^ ones).to_bytes(width // 8)
    shifts = _shifts(polynomial)
    for start in range(0, folded, _BLOCK):
        block = (carry & _BLOCK_MASK) ^ int.from_bytes(data[start : start + _BLOCK], "little")
        carry >>= _BLOCK_BITS
        for shift in shifts:
            carry ^= block << shift
    rest = (carry ^ int.from_bytes(data[folded:], "little")).to_bytes(len(data) - folded, "little")
    return (_feed(polynomial, 0, rest) ^ ones).to_bytes(width // 8)


def _feed(polynomial: int, register: int, data: bytes) -> int:
    table = _table(polynomial)
    for byte in data:
        register = table[(register ^ byte) & 0xFF] ^ (register >> 8)
    return register


@cache
def _table(polynomial: int) -> list[int]:
    table = list(range(256))
    for _ in range(8):
        table = [(each >> 1) ^ (polynomial * (each & 1)) for each in table]
    return table


@cache
def _shifts(polynomial: int) -> list[int]:
    """The terms of the remainder by which a block is multiplied to move it one block on."""
    remainder = _feed(polynomial, polynomial, bytes(_BLOCK))
    return [bit + 1 for bit in range(remainder.bit_length()) if remainder >> bit & 1]
