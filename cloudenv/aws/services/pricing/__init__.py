"""The Price List API, which answers from the prices that the account is billed by."""

import json

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pages import page
from cloudenv.aws.services.pricing.products import Product, as_document, products_in
from cloudenv.models import Json

hooks = Hooks()

_PER_PAGE = 100


@hooks.instead("pricing", "DescribeServices")
def _describe_services(call: Call) -> Json:
    codes = [call.params["ServiceCode"]] if "ServiceCode" in call.params else products_in(call.account.prices)
    services = [
        {
            "ServiceCode": code,
            "AttributeNames": sorted({name for each in _products(call, code) for name in each.attributes}),
        }
        for code in sorted(codes)
    ]
    return _page(call, "Services", services) | {"FormatVersion": "aws_v1"}


@hooks.instead("pricing", "GetAttributeValues")
def _get_attribute_values(call: Call) -> Json:
    name, products = call.params["AttributeName"], _products(call, call.params["ServiceCode"])
    values = sorted({value for each in products if (value := each.get(name))})
    if not values:
        raise AwsError("NotFoundException", f"The service has no attribute {name[:100]!r}.")
    return _page(call, "AttributeValues", [{"Value": each} for each in values])


@hooks.instead("pricing", "GetProducts")
def _get_products(call: Call) -> Json:
    found = _products(call, call.params["ServiceCode"])
    for wanted in call.params.get("Filters", ()):
        found = [each for each in found if _matches(each, wanted)]
    result = _page(call, "PriceList", found)
    return result | {
        "PriceList": [json.dumps(as_document(each)) for each in result["PriceList"]],
        "FormatVersion": "aws_v1",
    }


def _products(call: Call, code: str) -> list[Product]:
    by_service = products_in(call.account.prices)
    if code not in by_service:
        cause = f"The ServiceCode must be one of {', '.join(sorted(by_service))}."
        raise AwsError("NotFoundException", cause)
    return by_service[code]


def _matches(product: Product, wanted: Json) -> bool:
    own, value = product.get(wanted["Field"]).lower(), wanted["Value"].lower()
    if wanted["Field"].lower() == "termtype":
        return value == "ondemand" or (value == "reserved" and product.reserved is not None)
    if wanted["Type"] in ("ANY_OF", "NONE_OF"):
        return bool((own in map(str.strip, value.split(","))) == (wanted["Type"] == "ANY_OF"))
    return bool(value in own if wanted["Type"] == "CONTAINS" else own == value)


def _page(call: Call, name: str, items: list[Json] | list[Product]) -> Json:
    return page(call.params, name, items, min(_PER_PAGE, call.params.get("MaxResults", _PER_PAGE)))
