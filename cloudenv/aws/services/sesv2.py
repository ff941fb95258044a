"""SES's second API."""

from cloudenv.aws.account import Call
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.pages import page
from cloudenv.models import Json

hooks = Hooks()


@hooks.instead("sesv2", "ListDedicatedIpPools")
def _list_pools(call: Call) -> Json:
    """moto takes the page's size for text."""
    asked = {name: call.params.pop(name) for name in list(call.params)}
    return page(asked, "DedicatedIpPools", ask_moto(call)["DedicatedIpPools"], asked.get("PageSize", 100))


@hooks.after("sesv2", "GetConfigurationSet")
def _show_only_what_is_set(call: Call, result: Json) -> None:
    """moto gives empty options, and nests SendingEnabled inside itself."""
    sending = result["SendingOptions"]["SendingEnabled"]
    sending = sending.get("SendingEnabled", True) if isinstance(sending, dict) else sending
    result["SendingOptions"] = {"SendingEnabled": sending}
    for name in [name for name, value in result.items() if value == {}]:
        del result[name]


@hooks.before("sesv2", "ListTagsForResource", "TagResource", "UntagResource")
def _find_an_identitys_tags(call: Call) -> None:
    """moto keeps them under an ARN of its own making."""
    call.params["ResourceArn"] = call.params["ResourceArn"].replace(":identity/", ":email-identity/", 1)
