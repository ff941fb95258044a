import pytest


@pytest.fixture
def inspect_ai(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("INSPECT_LOG_DIR", str(tmp_path))
    inspect_ai = pytest.importorskip("inspect_ai")

    # The mock model counts tokens with tiktoken, which downloads its vocabulary.
    async def count(self, text):
        return len(text) // 4

    monkeypatch.setattr(inspect_ai.model.ModelAPI, "count_text_tokens", count)
    return inspect_ai


@pytest.fixture
def inspect_eval(inspect_ai):
    """Runs our task with Inspect's mock model, which says each text and calls the tool with each action."""
    from inspect_ai.model import ModelOutput, get_model

    from cloudenv.integrations.inspect import cloudenv_task

    def output(reply):
        if isinstance(reply, str):
            return ModelOutput.from_content("mock", reply)
        actions = reply if isinstance(reply, list) else [reply]
        first, *others = (ModelOutput.for_tool_call("mock", "act", each) for each in actions)
        first.message.tool_calls += [each.message.tool_calls[0] for each in others]
        return first

    def run(replies, **task_options):
        outputs = list(map(output, replies))
        model = get_model("mockllm/model", custom_outputs=outputs, memoize=False)
        (log,) = inspect_ai.eval(cloudenv_task(**task_options), model=model, display="none")
        assert log.status == "success", log.error
        return log

    return run
