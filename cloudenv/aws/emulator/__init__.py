"""Makes moto's process-wide state, clock and randomness belong to one episode at a time.

Every patch here is inert outside an episode's call, so the host can still use moto itself.
"""

from cloudenv.aws.emulator import ambient, expansion, guard, isolation, sets, stand_ins

stand_ins.install([*ambient.STAND_INS, *expansion.STAND_INS], set=sets.SortedSet, range=expansion.paid_range)
isolation.install()
expansion.install()
guard.install()
