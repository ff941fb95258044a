"""What the whole of a log shows about a resource, such as that a key signs. Its stand-in is made to suit."""

from cloudenv.models import Json
from cloudenv.traces.cloudtrail.events import EventLog
from cloudenv.traces.cloudtrail.items import key_names
from cloudenv.traces.cloudtrail.relocation import Relocation
from cloudenv.traces.cloudtrail.requests import EventRequest, prepare

FEDERATIONS = {
    "WebIdentityToken": ("sts:AssumeRoleWithWebIdentity", "oidc-provider"),
    "SAMLAssertion": ("sts:AssumeRoleWithSAML", "saml-provider"),
}
SUBNET_LISTS = ("Subnets", "SubnetIds", "SubnetMappings")
IMPORTS = ("GetParametersForImport", "ImportKeyMaterial", "DeleteImportedKeyMaterial")
# Parameters and operations that, used with a resource anywhere in the log, say what it must be like.
TRAITS = (
    "SigningAlgorithm",
    "MacAlgorithm",
    "EncryptionAlgorithm",
    "CidrBlock",
    "EventBusName",
    "InstanceType",
    "AvailabilityZone",
    "ChangeBatch",
    "GetPublicKey",
    "ReplicateKey",
    *IMPORTS,
    *SUBNET_LISTS,
    *FEDERATIONS,
)
# By a reference's key: those of TRAITS that were used with it, and their values.
Traits = dict[tuple[str | None, ...], Json]


def traits_in(log: EventLog, relocation: Relocation) -> Traits:
    traits: Traits = {}
    names = {name.lower() for name in TRAITS}
    for event in log:
        # A federated call's token is a trait too, though it is never logged.
        telling = event.name.startswith("AssumeRoleWith") or not names.isdisjoint(
            map(str.lower, (event.name, *event.parameters))
        )
        key = key_names(event)
        if (key or (telling and event.error_code is None)) and isinstance(
            request := prepare(relocation.of(event)), EventRequest
        ):
            payload = request.call.arguments.payload
            payload = payload | payload.get("Placement", {}) | {request.call.operation.name: True}
            shown = {name: payload[name] for name in TRAITS if name in payload}
            for reference in request.references:
                known = traits[reference.key] = shown | traits.get(reference.key, {})
                if len(key) > len(known.get("KeyNames", ())):
                    known["KeyNames"] = key
    return traits
