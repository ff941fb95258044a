"""Name prefixes, matched in bounded time."""

from moto.events import models

from cloudenv.aws.containment._patterns import in_linear_time
from cloudenv.aws.emulator.patches import Patches

patches = Patches()

patches.override(models, "re.compile", "re.match", "re.fullmatch")(in_linear_time)
