"""Asymmetric keys that are the same in every run."""

from moto.kms import utils

from cloudenv.aws.containment._keys import ec_key, rsa_key
from cloudenv.aws.emulator.patches import Patches

patches = Patches()

patches.override(utils, "rsa.generate_private_key")(rsa_key)
patches.override(utils, "ec.generate_private_key")(ec_key)
