"""The machine images that every region has. Importing this loads no emulator."""

from hashlib import sha256

STOCK = {
    "al2023-ami-2023.7.20260601.0-kernel-6.1-x86_64": "x86_64",
    "al2023-ami-2023.7.20260601.0-kernel-6.1-arm64": "arm64",
    "amzn2-ami-hvm-2.0.20260601.0-x86_64-gp2": "x86_64",
    "amzn2-ami-hvm-2.0.20260601.0-arm64-gp2": "arm64",
    "ubuntu/images/hvm-ssd/ubuntu-jammy-22.04-amd64-server-20260601": "x86_64",
    "ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-20260601": "x86_64",
}


def stock_image(region: str, architecture: str = "x86_64") -> str:
    return stock_id(region, next(name for name, each in STOCK.items() if each == architecture))


def stock_id(region: str, name: str) -> str:
    return "ami-0" + sha256(f"{region} {name}".encode()).hexdigest()[:16]


def stock_ids(region: str) -> list[str]:
    return [stock_id(region, name) for name in STOCK]


def nearest_stock_image(region: str, name: str) -> str:
    """The one that answers for another of Amazon's images, such as al2023-ami-minimal-kernel-default-arm64."""
    family = "al2023" if "al20" in name or "linux-20" in name else "amzn2"
    wanted = family, "arm64" if "arm64" in name else "x86_64"
    return stock_id(region, next(each for each in STOCK if (each.partition("-")[0], STOCK[each]) == wanted))
