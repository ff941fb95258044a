"""Launch templates."""

from cloudenv.aws.account import Call
from cloudenv.aws.fields import one_or_many, picked, without_none
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.lookups import backend_of, tag_list
from cloudenv.models import Json

hooks = Hooks()


@hooks.before("ec2", "CreateLaunchTemplateVersion")
def _start_from_the_source_version(call: Call) -> None:
    """moto ignores it, and so makes a version that has only what was changed."""
    params = call.params
    named = picked(params, ("LaunchTemplateId", "LaunchTemplateName"))
    if named and "SourceVersion" in params:
        source = backend_of(call)._get_template_from_args(named | {"Version": params["SourceVersion"]}).data
        inherited = without_none(source)
        if "UserData" in inherited:
            inherited["UserData"] = str(inherited["UserData"])
        params["LaunchTemplateData"] = inherited | params["LaunchTemplateData"]


@hooks.after("ec2", "CreateLaunchTemplate")
def _keep_its_own_tags_apart(call: Call, result: Json) -> None:
    """moto adds them to those that it gives to what it launches."""
    data = backend_of(call).launch_templates[result["LaunchTemplate"]["LaunchTemplateId"]].versions[0].data
    given = data.pop("TagSpecifications", ())
    if others := [each for each in given if each["ResourceType"] != "launch-template"]:
        data["TagSpecifications"] = others


@hooks.after("ec2", "DescribeLaunchTemplates", "ModifyLaunchTemplate")
def _show_present_tags(call: Call, result: Json) -> None:
    """moto shows those that it was created with."""
    for each in one_or_many(result, "LaunchTemplate", "LaunchTemplates"):
        each["Tags"] = tag_list(backend_of(call), each["LaunchTemplateId"])
