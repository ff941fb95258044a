import json

import pytest
from botocore.loaders import Loader
from moto.core.loaders import create_loader

from cloudenv.aws import catalog
from cloudenv.aws.model_files import made_frugal


def botocores_loader():
    return Loader([Loader.BUILTIN_DATA_PATH], include_default_search_paths=False)


def without_documentation(entry):
    return {key: value for key, value in entry.items() if key != "documentation" or type(value) is not str}


@pytest.mark.parametrize("service", ["sqs", "rds"])  # moto adds to the first, and botocore to the second
def test_loaders_that_share_a_model_each_get_only_their_own_extras(service):
    makers = botocores_loader, create_loader
    frugal = [made_frugal(make()).load_service_model(service, "service-2") for make in makers]
    usual = [json.dumps(make().load_service_model(service, "service-2")) for make in makers]
    assert frugal == [json.loads(each, object_hook=without_documentation) for each in usual]
    assert frugal[0] != frugal[1]


def test_the_documentation_can_still_be_had():
    operation = catalog.find_operation("sqs", "PurgeQueue")
    assert not operation.model.documentation
    assert "Deletes" in catalog.documented(operation).documentation
