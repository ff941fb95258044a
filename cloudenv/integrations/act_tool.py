"""What the `act` tool does, for the trainers that offer it to a model."""

from cloudenv.agents.llm.narrator import Narrator
from cloudenv.episode import Episode
from cloudenv.models import Json


def take_step(episode: Episode, narrator: Narrator, action: Json) -> str:
    """What the model is told of the step."""
    if episode.done:  # The episode itself would let InitializeEnvironment swap it for an easier one.
        return "error EpisodeDone: The episode is over."
    return narrator.update(episode.step(action))
