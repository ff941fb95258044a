"""Certificates."""

from collections.abc import Iterator
from typing import Any

from moto import settings
from moto.acm.models import AWSCertificateManagerBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_seconds
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import regional
from cloudenv.models import Json
from cloudenv.resources.web import CertificateConfig, TlsCertificate

hooks = Hooks()


@hooks.reads(AWSCertificateManagerBackend)
def _read(account: Account, backend: Any) -> Iterator[TlsCertificate]:
    for arn, each in backend._certificates.items():
        is_amazons, signed = each.type == "AMAZON_ISSUED", each._cert
        issued = as_seconds(each.created_at) + settings.ACM_VALIDATION_WAIT * is_amazons
        config: CertificateConfig = {
            "names": sorted(name.lower() for name in each.sans or [each.common_name]),
            "trusted": is_amazons or (each.type == "IMPORTED" and signed.issuer != signed.subject),
            "valid_from": issued,
            "expires": signed.not_valid_after_utc.timestamp() if each.type == "IMPORTED" else None,
            "tags": dict(each.tags),
        }
        name = arn.rpartition("/")[2]
        yield regional("acm", name, arn, backend.region_name, config)


def _users_of(call: Call, arn: str) -> list[str]:
    return [
        each.arn
        for each in call.account.inventory.of_kind("elb")
        if any(arn in listener["certificates"] for listener in each.config["listeners"])
    ]


@hooks.after("acm", "RequestCertificate")
def _note_method(call: Call, result: Json) -> None:
    if call.params.get("ValidationMethod") == "EMAIL":
        _certificate(call, result["CertificateArn"]).is_validated_by_email = True


@hooks.after("acm", "DescribeCertificate")
def _complete(call: Call, result: Json) -> None:
    """moto's users are all the listeners that were ever created with it, and its method is always DNS."""
    arn = call.params["CertificateArn"]
    result["Certificate"]["InUseBy"] = _users_of(call, arn)
    if vars(_certificate(call, arn)).get("is_validated_by_email"):
        for each in result["Certificate"].get("DomainValidationOptions", ()):
            del each["ResourceRecord"]
            each.update(
                ValidationMethod="EMAIL", ValidationEmails=[f"admin@{each['DomainName'].removeprefix('*.')}"]
            )


def _certificate(call: Call, arn: str) -> Any:
    return call.backend(AWSCertificateManagerBackend)._certificates[arn]


@hooks.after("acm", "ListCertificates")
def _say_which_are_used(call: Call, result: Json) -> None:
    for each in result["CertificateSummaryList"]:
        each["InUse"] = bool(_users_of(call, each["CertificateArn"]))


@hooks.before("acm", "DeleteCertificate")
def _refuse_one_in_use(call: Call) -> None:
    if _users_of(call, call.params["CertificateArn"]):
        raise AwsError("ResourceInUseException", f"Certificate {call.params['CertificateArn']} is in use.")
