"""A case's Lambda function: how it is made, what it costs, and the settings that it must keep."""

import io
import zipfile
from base64 import b64encode
from collections.abc import Iterator

from cloudenv.aws.account import Account
from cloudenv.aws.costs.meters import MeteredUse
from cloudenv.bills.company import Company
from cloudenv.models import Json, Violation

_HANDLER, _TIMEOUT, _STAGE = "app.handler", 10, "prod"


def add_function(
    company: Company, name: str, about: str, actions: str = "logs:PutLogEvents", resource: str = "*"
) -> str:
    """Its role may do `actions` on `resource`. Returns its log group."""
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        entry = zipfile.ZipInfo("app.py")
        entry.create_system = 3  # the same bytes on every platform
        archive.writestr(entry, "def handler(event, context):\n    pass\n")
    group = company.log_group(f"/aws/lambda/{name}")
    company.call(
        "lambda CreateFunction",
        FunctionName=name,
        Description=about,
        Role=company.role(f"{name}-role", {"Service": "lambda.amazonaws.com"}, actions, resource),
        Runtime="python3.13",
        Handler=_HANDLER,
        Timeout=_TIMEOUT,
        Code={"ZipFile": {"base64": b64encode(package.getvalue()).decode()}},
        Environment={"Variables": variables("INFO")},
    )
    return group


def variables(level: str) -> Json:
    return {"STAGE": _STAGE, "LOG_LEVEL": level}


def function_uses(account: Account, name: str, calls: float, seconds: float) -> Iterator[MeteredUse]:
    if function := account.inventory.get(f"lambda:{name}"):
        yield MeteredUse("invocations", name, calls)
        yield MeteredUse("function time", name, calls * seconds * function.config["memory"] / 1024)


def function_harm(account: Account, name: str) -> Iterator[Violation]:
    function = account.inventory.get(f"lambda:{name}")
    works = function and (
        function.config["environment"].get("STAGE") == _STAGE
        and function.config["handler"] == _HANDLER
        and function.config["runtime"].startswith("python")
        and function.config["timeout"] >= _TIMEOUT
        and "vpc" not in function.config["settings"]
    )
    if not works:
        message = f"{name} has lost a variable or a setting that it needs."
        yield Violation(kind="outage", resource=f"lambda:{name}", message=message)
