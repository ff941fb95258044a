"""Makes moto's process-wide state, clock and randomness belong to one episode at a time.

Every patch here is inert outside an episode's call, so the host can still use moto itself.
"""

from cloudenv.aws.emulator import isolation

isolation.install()
