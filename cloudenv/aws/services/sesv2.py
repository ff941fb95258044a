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
