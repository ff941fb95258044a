"""A rotation's rules are stored. No uploaded code runs here, so a rotation that is asked for never happens."""

import json
from typing import Any

from moto.secretsmanager.models import SecretsManagerBackend

from cloudenv.aws import references
from cloudenv.aws.account import Call
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_parameter
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.secretsmanager import stored
from cloudenv.aws.timers import DAY
from cloudenv.models import Json
from cloudenv.resources.resource import document

hooks = Hooks()
patches = Patches()


@hooks.instead("secretsmanager", "RotateSecret")
def _set_up_rotation(call: Call) -> Json:
    """As on AWS, success does not say that the function did its work. No new version or date says so either."""
    params, secret = call.params, stored.primary(call)
    function, rules = params.get("RotationLambdaARN", secret.rotation_lambda_arn), params.get("RotationRules")
    if not (function or secret.owning_service):
        raise AwsError("InvalidRequestException", "This secret has no rotation function.")
    service = references.service_for("secretsmanager", secret.arn)
    if function and not references.allowed(call.account, service, "lambda:InvokeFunction", function):
        message = f"{function} does not exist, or its policy does not let {service.name} invoke it."
        raise AwsError("AccessDeniedException", message)
    if rules and {"AutomaticallyAfterDays", "ScheduleExpression"} <= rules.keys():
        raise invalid_parameter("Give AutomaticallyAfterDays or ScheduleExpression, not both.")
    labels = (each["version_stages"] for each in secret.versions.values())
    at_once = params.get("RotateImmediately", True)
    if at_once and any("AWSPENDING" in each and "AWSCURRENT" not in each for each in labels):
        raise AwsError("InvalidRequestException", "A previous rotation is not complete.")
    if at_once and not function and not call.account.is_being_built:
        message = (
            "Rotating a managed secret at once is not supported. Rotate it through its database, with "
            "RotateMasterUserPassword, or give RotateImmediately=false to store the rules."
        )
        raise AwsError("NotImplemented", message, 501)
    secret.rotation_lambda_arn, secret.rotation_requested, secret.rotation_enabled = function, True, True
    secret.rotation_rules = rules or getattr(secret, "rotation_rules", {})
    days = secret.rotation_rules.get("AutomaticallyAfterDays")
    secret.next_rotation_date = days and int(call.account.now + days * DAY)
    return {"ARN": secret.arn, "Name": secret.name}


@hooks.instead("secretsmanager", "CancelRotateSecret")
def _stop_rotating(call: Call) -> Json:
    secret = stored.primary(call)
    secret.rotation_enabled, secret.next_rotation_date = False, None
    return {"ARN": secret.arn, "Name": secret.name}


@patches.override(SecretsManagerBackend, "rotate_secret")
def _give_a_new_password(original: Any, self: Any, secret_id: str, **kwargs: Any) -> Any:
    """When RDS rotates a secret that it manages, moto makes a version with no value the current one."""
    was = document(self.get_secret_value(secret_id, None, None).get("SecretString"))
    result = original(self, secret_id, **kwargs)
    login = {**(was if isinstance(was, dict) else {}), "password": ambient.draw().randbytes(14).hex()}
    self.secrets[secret_id].versions[result["VersionId"]]["secret_string"] = json.dumps(login)
    return result
