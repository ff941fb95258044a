"""Where a fleet meets the emulated account: building it, reading it, and changing it by shorthand."""
