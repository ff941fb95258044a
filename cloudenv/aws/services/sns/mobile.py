"""What SNS refuses of apps, their endpoints and the settings for text messages."""

from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.sns.checks import BOOLEAN, invalid
from cloudenv.models import Json

hooks = Hooks()

_CODE, _ANY = "InvalidParameter", "(?s).*"
_PLATFORMS = "ADM|APNS(_VOIP)?(_SANDBOX)?|BAIDU|GCM|MACOS(_SANDBOX)?|MPNS|WNS"
_OF_AN_ENDPOINT = {
    "ChannelId": _ANY,
    "CustomUserData": "(?s).{0,2048}",
    "Enabled": BOOLEAN,
    "Token": _ANY,
    "UserId": _ANY,
}
_OF_TEXTS = {
    "DefaultSenderID": "|(?=.*[A-Za-z])[A-Za-z0-9-]{1,11}",
    "DefaultSMSType": "Promotional|Transactional",
    "DeliveryStatusIAMRole": _ANY,
    "DeliveryStatusSuccessSamplingRate": r"\d{0,2}|100",
    "MonthlySpendLimit": r"\d+(\.\d+)?",
    "UsageReportS3Bucket": _ANY,
}


@hooks.before("sns", "CreatePlatformApplication")
def _check_application(call: Call) -> None:
    platform, attributes = call.params["Platform"], call.params["Attributes"]
    require_pattern("Name", call.params["Name"], r"[\w.-]{1,256}", _CODE)
    require_pattern("Platform", platform, _PLATFORMS, _CODE)
    if platform != "GCM" and ("PlatformPrincipal" in attributes) != ("PlatformCredential" in attributes):
        raise invalid("Attributes Reason: PlatformPrincipal and PlatformCredential go together")


@hooks.before("sns", "CreatePlatformEndpoint", "SetEndpointAttributes")
def _check_endpoint(call: Call) -> None:
    _check(call.params.get("Attributes", {}), _OF_AN_ENDPOINT)


@hooks.before("sns", "SetSMSAttributes")
def _check_text_settings(call: Call) -> None:
    _check(call.params["attributes"], _OF_TEXTS)


@hooks.before("sns", "OptInPhoneNumber")
def _check_number(call: Call) -> None:
    require_pattern("phoneNumber", call.params["phoneNumber"], r"\+?\d+", _CODE)


def _check(attributes: Json, patterns: dict[str, str]) -> None:
    for name, value in attributes.items():
        if name not in patterns:
            raise invalid(f"Attributes Reason: {name[:100]} is not one of {', '.join(patterns)}")
        require_pattern(name, value, patterns[name], _CODE)
