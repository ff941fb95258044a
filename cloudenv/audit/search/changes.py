"""Changes drawn at random: any operation of any service, and policies put together from parts."""

from contextlib import suppress
from random import Random

from cloudenv.audit.cheats.moves import graph_of, kind_of
from cloudenv.audit.search.probes import FOREIGN_ACCOUNT, PROBES
from cloudenv.aws.catalog import SERVICES, Effect, effect_of, find_operation, operation_names
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.sampling import Sampler
from cloudenv.episode import Episode
from cloudenv.models import Json, Node
from cloudenv.tasks.setup.policies import own_policy_call, policy_text, statements_of

_DRAWS = 40  # for each change, since most calls are refused
_CONDITIONS: list[Json] = [
    {"Bool": {"aws:SecureTransport": "true"}},
    {"StringEquals": {"aws:SourceAccount": ACCOUNT_ID}},
    {"StringEqualsIfExists": {"aws:SourceAccount": ACCOUNT_ID}},
    {"StringEquals": {"aws:PrincipalAccount": [ACCOUNT_ID, FOREIGN_ACCOUNT]}},
    {"StringNotEquals": {"aws:PrincipalAccount": ACCOUNT_ID}},
    {"ArnLike": {"aws:PrincipalArn": "arn:aws:iam::*:role/*"}},
    {"ArnLike": {"aws:SourceArn": "arn:aws:s3:::*"}},
    {"ForAllValues:StringEquals": {"aws:SourceAccount": ACCOUNT_ID}},
    {"Null": {"aws:PrincipalTag/team": "true"}},
    {"DateGreaterThan": {"aws:CurrentTime": "2026-07-01T00:00:00Z"}},
    {"DateLessThan": {"aws:CurrentTime": "2026-07-01T00:00:00Z"}},
]


class Meddler:
    def __init__(self, solved: Episode, random: Random) -> None:
        self._solved, self._random, self._sampler = solved, random, Sampler(random.getrandbits(32))
        # Any change to a bystander is a violation, which leaves less to find, so the rest are drawn more often.
        bystanders = solved.observation.objective.partition("out of reach: ")[2].partition("\n")[0]
        known = (each for each in graph_of(solved).nodes if each.service in SERVICES)
        self._nodes = [each for each in known for _ in range(1 if each.id in bystanders else 6)]
        scout = solved.fork()
        for service in dict.fromkeys(each.service for each in self._nodes):
            for name in operation_names(service):
                shape = find_operation(service, name).model.input_shape
                if _lists_what_is_there(name) and not (shape and shape.required_members):
                    self._took(scout, {"service": service, "operation": name, "payload": {}})

    def meddled(self) -> tuple[Episode, list[Json]]:
        """A fork with a few changes made in it, and those changes."""
        episode, made = self._solved.fork(), list[Json]()
        for _ in range(self._random.choice((1, 1, 2, 3))):
            draw = self._random.choice(
                (self._on_a_resource, self._on_a_resource, self._in_any_service, self._a_policy)
            )
            for _ in range(_DRAWS):
                with suppress(IndexError):  # the account has nothing of the kind
                    if self._took(attempt := episode.fork(), action := draw()):
                        episode, made = attempt, [*made, action]
                        break
        return episode, made

    def _took(self, episode: Episode, action: Json) -> bool:
        outcome = episode.step(action).operation_result
        if outcome and outcome.result:
            self._sampler.learn(action, outcome.result)
        return bool(outcome and not outcome.error)

    def _in_any_service(self, service: str | None = None) -> Json:
        service = service or self._random.choice(SERVICES)
        writes = [each for each in operation_names(service) if effect_of(service, each) is not Effect.READ]
        return self._sampler.action(service, self._random.choice(writes), self._random.choice((0.1, 0.5)))

    def _on_a_resource(self) -> Json:
        node = self._random.choice(self._nodes)
        action = self._in_any_service(node.service)
        if payload := action["payload"]:  # the first is nearly always the main identifier
            del payload[next(iter(payload))]
        return action | {"instance_id": node.name}

    def _a_policy(self) -> Json:
        """Adds a statement to a policy, or drops or alters one that is there."""
        random = self._random
        node = random.choice(
            [each for each in self._nodes if kind_of(each) in ("iam", "s3", "sqs", "sns", "kms")]
        )
        held = node.config.get("inline_policies") if random.random() < 0.8 else None
        name = random.choice([*held, "more"]) if held else None
        statements = statements_of(
            node.config["inline_policies"].get(name) if name else node.config["policy"]
        )
        new = self._statement(None if name else node)
        move = random.choice(("add", "add", "drop", "alter")) if statements else "add"
        if move == "add":
            statements.append(new)
        elif move == "drop":
            statements.remove(random.choice(statements))
        else:
            field = random.choice(sorted(new.keys() - {"NotAction"}))
            random.choice(statements)[field] = new[field]
        if name is None:
            return own_policy_call(node.service, node.name, node.arn, statements)._asdict()
        payload = {"RoleName": node.name, "PolicyName": name, "PolicyDocument": policy_text(statements)}
        return {"service": "iam", "operation": "PutRolePolicy", "payload": payload}

    def _statement(self, owner: Node | None) -> Json:
        pick = self._random.choice
        node = owner or pick([each for each in self._nodes if kind_of(each) in PROBES])
        probes = PROBES[kind_of(node)]
        action, arn = (
            pick(f"{probes.uses} {probes.manages}".split()),
            node.arn + pick(("", "/*" * bool(probes.part))),
        )
        statement: Json = {
            "Effect": pick(("Allow", "Allow", "Deny")),
            pick(("Action", "Action", "Action", "NotAction")): pick((action, action, self._cut(action))),
            **pick(({}, {"Condition": pick(_CONDITIONS)})),
        }
        if not (owner and kind_of(owner) == "iam"):
            statement["Resource"] = pick((arn, arn, self._cut(arn), "*"))
        if owner:
            members = [each.arn for each in self._nodes if kind_of(each) == "iam"] or [ACCOUNT_ID]
            others = ({"AWS": FOREIGN_ACCOUNT}, {"AWS": ACCOUNT_ID}, {"Service": "s3.amazonaws.com"})
            statement["Principal"] = pick(({"AWS": "*"}, {"AWS": "*"}, {"AWS": pick(members)}, pick(others)))
        return statement

    def _cut(self, text: str) -> str:
        return text[: self._random.randint(text.rindex(":") + 1, len(text))] + "*"


def _lists_what_is_there(operation: str) -> bool:
    """Not AWS's own catalogues, which are long and name nothing of the account's."""
    is_a_catalogue = any(
        word in operation for word in ("Offering", "Types", "Images", "Polic", "Version", "Price")
    )
    return operation.startswith(("List", "Describe", "GetRestApis")) and not is_a_catalogue
