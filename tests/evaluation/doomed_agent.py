"""The random agent, but the first worker to reach the third step of seed 1 is killed there."""

import os
import signal
from pathlib import Path

from cloudenv.agents import agent_factory


class Doomed:
    def __init__(self, assignment):
        self.agent = agent_factory("random")(assignment)
        self.seed = assignment.options.seed

    def act(self, observation):
        print("chatter that must stay out of the report")
        grave = Path(os.environ["CLOUDENV_TEST_GRAVE"])
        if (self.seed, observation.step_count) == (1, 2) and not grave.exists():
            grave.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return self.agent.act(observation)


class Crashing:
    def __init__(self, assignment):
        pass

    def act(self, observation):
        raise KeyError("oops")
