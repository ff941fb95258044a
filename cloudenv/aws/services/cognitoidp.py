"""User pools, which hold their users."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from moto.cognitoidp.models import CognitoIdpBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.catalog import find_operation
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import retagged
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.stores import Store, StoredItem, as_bytes
from cloudenv.models import Json

hooks = Hooks()

_OUTLIVE_AN_UPDATE = (
    "AliasAttributes",
    "Schema",
    "UsernameAttributes",
    "UsernameConfiguration",
    "UserPoolTags",
)


@hooks.stores(CognitoIdpBackend)
def _pools(account: Account, backend: Any) -> Iterator[Store]:
    for id, pool in backend.user_pools.items():
        yield Store(f"cognito-idp:{id}", pool.users, partial(_user, pool))


def _user(pool: Any, name: str) -> list[StoredItem]:
    return [StoredItem(as_bytes(pool.users[name].id))]


@hooks.instead("cognito-idp", "UpdateUserPool")
def _update_pool(call: Call) -> Json:
    """An update resets what it leaves out. moto also resets what it cannot name."""
    pool = call.backend(CognitoIdpBackend).user_pools.get(call.params["UserPoolId"])
    before = dict(pool.extended_config) if pool else {}
    result = ask_moto(call)
    if pool:
        pool.extended_config |= {
            name: before[name] for name in _OUTLIVE_AN_UPDATE if name in before and name not in call.params
        }
    return result


@hooks.instead("cognito-idp", "ListTagsForResource", "TagResource", "UntagResource")
def _tags(call: Call) -> Json:
    pools = call.backend(CognitoIdpBackend).user_pools.values()
    if not (pool := next((each for each in pools if each.arn == call.params["ResourceArn"]), None)):
        raise AwsError("ResourceNotFoundException", "The user pool does not exist.")
    tags = retagged(pool.extended_config.get("UserPoolTags") or {}, call.params)
    if call.operation.name == "ListTagsForResource":
        return {"Tags": tags}
    pool.extended_config["UserPoolTags"] = tags
    return {}


@hooks.instead("cognito-idp", "UpdateResourceServer", "DeleteResourceServer")
def _change_resource_server(call: Call) -> Json:
    pool, id = call.params["UserPoolId"], call.params["Identifier"]
    reading = find_operation("cognito-idp", "DescribeResourceServer")
    describe = partial(
        ask_moto, call._replace(operation=reading, params={"UserPoolId": pool, "Identifier": id})
    )
    describe()  # which refuses what does not exist
    servers = call.backend(CognitoIdpBackend).user_pools[pool].resource_servers
    if call.operation.name == "DeleteResourceServer":
        del servers[id]
        return {}
    servers[id].name, servers[id].scopes = call.params["Name"], call.params.get("Scopes", [])
    return describe()
