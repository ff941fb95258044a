"""API Gateway, whose actions are HTTP verbs and whose resources are the paths of its own API."""

import re
from urllib.parse import quote

from cloudenv.iam.operations.templates import Params, fill

_VERBS = {
    "GET": "Get|List|Export",
    "POST": "Create|Generate|Import|Preview|Publish|Reject|TestInvoke|Tag",
    "PUT": "Put|Reimport",
    "PATCH": "Update",
    "DELETE": "Delete|Disable|Flush|Reset|Untag",
}
_OPERATION = re.compile("(?:{})(?P<noun>.*)".format("|".join(f"(?P<{k}>{v})" for k, v in _VERBS.items())))
_PUT_AFTER_ALL = {
    ("apigateway", "ImportDocumentationParts"),
    ("apigateway", "TagResource"),
    ("apigatewayv2", "ImportApi"),
}

_REST = "/restapis/{restApiId}"
_REST_STAGE = _REST + "/stages/{stageName}"
_METHOD = _REST + "/resources/{resourceId}/methods/{httpMethod}"
_API = "/apis/{ApiId}"
_STAGE = _API + "/stages/{StageName}"
_PRODUCT = "/portalproducts/{PortalProductId}"
# By the noun in the operation's name. Creating or listing leaves out the last segment.
_PATHS = {
    "apigateway": {
        "Account": "/account",
        "ApiKey": "/apikeys/{apiKey}",
        "Authorizer": _REST + "/authorizers/{authorizerId}",
        "BasePathMapping": "/domainnames/{domainName}/basepathmappings/{basePath}",
        "ClientCertificate": "/clientcertificates/{clientCertificateId}",
        "Deployment": _REST + "/deployments/{deploymentId}",
        "DocumentationPart": _REST + "/documentation/parts/{documentationPartId}",
        "DocumentationVersion": _REST + "/documentation/versions/{documentationVersion}",
        "DomainName": "/domainnames/{domainName}",
        "DomainNameAccessAssociation": "/domainnameaccessassociations/{domainNameAccessAssociationArn}",
        "Export": _REST_STAGE + "/exports/{exportType}",
        "GatewayResponse": _REST + "/gatewayresponses/{responseType}",
        "Integration": _METHOD + "/integration",
        "IntegrationResponse": _METHOD + "/integration/responses/{statusCode}",
        "Method": _METHOD,
        "MethodResponse": _METHOD + "/responses/{statusCode}",
        "Model": _REST + "/models/{modelName}",
        "ModelTemplate": _REST + "/models/{modelName}/default_template",
        "RequestValidator": _REST + "/requestvalidators/{requestValidatorId}",
        "Resource": _REST + "/resources/{resourceId}",
        "RestApi": _REST,
        "Sdk": _REST_STAGE + "/sdks/{sdkType}",
        "SdkType": "/sdktypes/{id}",
        "Stage": _REST_STAGE,
        "StageAuthorizersCache": _REST_STAGE + "/cache/authorizers",
        "StageCache": _REST_STAGE + "/cache/data",
        "UsagePlan": "/usageplans/{usagePlanId}",
        "UsagePlanKey": "/usageplans/{usagePlanId}/keys/{keyId}",
        "VpcLink": "/vpclinks/{vpcLinkId}",
    },
    "apigatewayv2": {
        "AccessLogSettings": _STAGE + "/accesslogsettings",
        "Api": _API,
        "ApiMapping": "/domainnames/{DomainName}/apimappings/{ApiMappingId}",
        "Authorizer": _API + "/authorizers/{AuthorizerId}",
        "AuthorizersCache": _STAGE + "/cache/authorizers",
        "CorsConfiguration": _API + "/cors",
        "Deployment": _API + "/deployments/{DeploymentId}",
        "DomainName": "/domainnames/{DomainName}",
        "Integration": _API + "/integrations/{IntegrationId}",
        "IntegrationResponse": _API
        + "/integrations/{IntegrationId}/integrationresponses/{IntegrationResponseId}",
        "Model": _API + "/models/{ModelId}",
        "ModelTemplate": _API + "/models/{ModelId}/template",
        "Portal": "/portals/{PortalId}",
        "PortalProduct": _PRODUCT,
        "PortalProductSharingPolicy": _PRODUCT + "/sharingpolicy",
        "ProductPage": _PRODUCT + "/productpages/{ProductPageId}",
        "ProductRestEndpointPage": _PRODUCT + "/productrestendpointpages/{ProductRestEndpointPageId}",
        "Route": _API + "/routes/{RouteId}",
        "RouteRequestParameter": _API + "/routes/{RouteId}/requestparameters/{RequestParameterKey}",
        "RouteResponse": _API + "/routes/{RouteId}/routeresponses/{RouteResponseId}",
        "RouteSettings": _STAGE + "/routesettings/{RouteKey}",
        "RoutingRule": "/domainnames/{DomainName}/routingrules/{RoutingRuleId}",
        "Stage": _STAGE,
        "VpcLink": "/vpclinks/{VpcLinkId}",
    },
}
_IRREGULAR = {
    "CreateResource": _REST + "/resources/{parentId}",
    "DisablePortal": "/portals/{PortalId}/publish",
    "ExportApi": _API + "/exports/{Specification}",
    "GetUsage": "/usageplans/{usagePlanId}/usage",
    "PreviewPortal": "/portals/{PortalId}/preview",
    "PublishPortal": "/portals/{PortalId}/publish",
    "RejectDomainNameAccessAssociation": "/rejectdomainnameaccessassociations",
    "UpdateUsage": "/usageplans/{usagePlanId}/keys/{keyId}/usage",
}


def requirement(service: str, operation: str, params: Params, region: str) -> tuple[str, str]:
    found = _OPERATION.fullmatch(operation)
    if not found:
        return operation, "*"
    verb = "PUT" if (service, operation) in _PUT_AFTER_ALL else next(verb for verb in _VERBS if found[verb])
    prefix = f"arn:aws:apigateway:{region}::"
    if tagged := params.get("resourceArn") or params.get("ResourceArn"):
        return verb, f"{prefix}/tags/{quote(tagged, safe='')}"
    path = _IRREGULAR.get(operation) or _path(_PATHS[service], operation, found["noun"])
    return verb, next(iter(fill(path, params, prefix)), "*")


def _path(paths: dict[str, str], operation: str, noun: str) -> str:
    if noun in paths and not operation.startswith(("Create", "Generate", "Import")):
        return paths[noun]
    return paths.get(noun.removesuffix("s"), "").rpartition("/")[0] or "*"
