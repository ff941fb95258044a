"""SES's second API."""

from cloudenv.aws.account import Call
from cloudenv.aws.hooks import Hooks
from cloudenv.models import Json

hooks = Hooks()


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
