"""A key's other names."""

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.kms import stored
from cloudenv.models import Json

hooks = Hooks()


@hooks.before("kms", "CreateAlias", "UpdateAlias", "DeleteAlias")
def _check_alias(call: Call) -> None:
    name = call.params["AliasName"]
    if name.startswith("alias/aws/"):
        raise AwsError("InvalidAliasNameException", "Aliases that start with alias/aws/ are reserved.")
    if call.operation.name == "UpdateAlias" and name.startswith("alias/"):
        old, new = stored.find(call, name), stored.find(call, call.params["TargetKeyId"])
        if len({(key.key_usage, key.key_spec == stored.SYMMETRIC) for key in (old, new)}) > 1:
            raise invalid("An alias can move only to a key of the same type and usage.")


@hooks.after("kms", "CreateAlias", "UpdateAlias")
def _note_the_time(call: Call, result: Json) -> None:
    name, now = call.params["AliasName"], as_date(call.account.now)
    alias = stored.find(call, name).aliases[name]
    alias.dates = {"CreationDate": now} | getattr(alias, "dates", {}) | {"LastUpdatedDate": now}


@hooks.after("kms", "ListAliases")
def _give_the_times(call: Call, result: Json) -> None:
    aliases = stored.backend_of(call).list_aliases()
    dates = {each.alias_name: getattr(each, "dates", {}) for each in aliases}
    for each in result["Aliases"]:
        each.update(dates.get(each["AliasName"], {}))
