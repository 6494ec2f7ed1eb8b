"""Serves moto on loopback, prints the port, and stands in for what moto's CloudFormation lacks.

Moto executes a change set at once and forgets its outputs, parameters and tags. It has no failures,
rollbacks, cancelling or drift detection. Here a stack's parameter `Word` decides how an operation goes:

- `broken` fails, and is rolled back.
- A word that starts with `slow` stays in progress the first time, until the stack gets SignalResource.

Drift is found by comparing each SSM parameter's value with the one that its stack gave it.
"""

import logging
import sys
from typing import Any

from moto.cloudformation.exceptions import ValidationError
from moto.cloudformation.models import Change, ChangeSet, CloudFormationBackend, Stack
from moto.cloudformation.responses import CloudFormationResponse
from moto.core.responses import ActionResult, EmptyResult
from moto.moto_server.threaded_moto_server import ThreadedMotoServer
from moto.ssm.models import Parameter, ssm_backends

held: dict[str, ChangeSet] = {}
slow_words: set[str] = set()
moto_create_change_set = CloudFormationResponse.create_change_set


def set_status(stack: Stack, status: str) -> None:
    stack._add_stack_event(status)
    stack.status = status


def add_resource_event(stack: Stack, name: str, status: str, reason: str | None = None) -> None:
    stack._add_stack_event(status, reason)
    event = stack.events[-1]
    event.logical_resource_id, event.physical_resource_id, event.resource_type = (
        name,
        "",
        "AWS::SSM::Parameter",
    )


def find_drift(stack: Stack) -> dict[str, Parameter]:
    ssm = ssm_backends[stack.account_id][stack.region_name]
    resources = {name: stack.resource_map[name] for name in stack.resource_map}
    return {
        name: made
        for name, made in resources.items()
        if isinstance(made, Parameter) and ssm.get_parameter(made.name).value != made.value
    }


def diff(self: ChangeSet) -> list[Change]:
    names = self.stack.resource_map.build_resource_diff(self.template_dict, self.parameters)
    return [Change(action, name, "AWS::SSM::Parameter") for action in names for name in names[action]]


def create_change_set(self: CloudFormationResponse) -> ActionResult:
    result = moto_create_change_set(self)
    change_set = self.cloudformation_backend.change_sets[result.result["Id"]]
    if self._get_param("DeploymentMode") == "REVERT_DRIFT":
        change_set.reverted = find_drift(change_set.stack)
        change_set.changes = [Change("Modify", name, "AWS::SSM::Parameter") for name in change_set.reverted]
        change_set.status = "CREATE_COMPLETE"
    return result


def execute_change_set(
    self: CloudFormationBackend, change_set_name: str, stack_name: str | None = None
) -> None:
    change_set = self.change_sets[change_set_name]
    stack, word = change_set.stack, change_set.parameters.get("Word", "")
    set_status(stack, f"{change_set.change_set_type}_IN_PROGRESS")
    if word == "broken":
        add_resource_event(
            stack, "Note", "CREATE_FAILED", "User is not authorized to perform: ssm:PutParameter"
        )
        add_resource_event(stack, "Other", "CREATE_FAILED", "Resource creation cancelled")
        set_status(
            stack,
            "ROLLBACK_COMPLETE" if change_set.change_set_type == "CREATE" else "UPDATE_ROLLBACK_COMPLETE",
        )
    elif word.startswith("slow") and word not in slow_words:
        slow_words.add(word)
        held[stack.stack_id] = change_set
    else:
        finish(change_set)


def finish(change_set: ChangeSet) -> None:
    stack, verb = change_set.stack, change_set.change_set_type
    change_set.apply()
    for made in getattr(change_set, "reverted", {}).values():
        ssm_backends[stack.account_id][stack.region_name].get_parameter(made.name).value = made.value
    stack.template, stack.parameters, stack.tags = change_set.template, change_set.parameters, change_set.tags
    stack._parse_template()
    stack.output_map = stack._create_output_map()
    for change in change_set.changes:
        add_resource_event(stack, change.logical_resource_id, f"{verb}_COMPLETE")
    set_status(stack, f"{verb}_COMPLETE")


def stack_of(response: CloudFormationResponse) -> Stack:
    return response.cloudformation_backend.get_stack(response._get_param("StackName"))


def signal_resource(self: CloudFormationResponse) -> ActionResult:
    finish(held.pop(stack_of(self).stack_id))
    return EmptyResult()


def cancel_update_stack(self: CloudFormationResponse) -> ActionResult:
    if stack_of(self).status != "UPDATE_IN_PROGRESS":
        raise ValidationError(message="CancelUpdateStack cannot be called from current stack status")
    set_status(stack_of(self), "UPDATE_ROLLBACK_COMPLETE")
    return EmptyResult()


def list_change_sets(self: CloudFormationResponse) -> ActionResult:
    change_sets = self.cloudformation_backend.list_change_sets()
    return ActionResult({"Summaries": [each for each in change_sets if each.stack is stack_of(self)]})


def detect_stack_drift(self: CloudFormationResponse) -> ActionResult:
    return ActionResult({"StackDriftDetectionId": stack_of(self).stack_id[-36:]})


def describe_stack_drift_detection_status(self: CloudFormationResponse) -> ActionResult:
    return ActionResult({"DetectionStatus": "DETECTION_COMPLETE"})


def describe_stack_resource_drifts(self: CloudFormationResponse) -> ActionResult:
    modified: dict[str, Any] = {
        "StackResourceDriftStatus": "MODIFIED",
        "PropertyDifferences": [{"PropertyPath": "/Value"}],
    }
    drifts = [{**modified, "LogicalResourceId": name} for name in find_drift(stack_of(self))]
    return ActionResult({"StackResourceDrifts": drifts})


ChangeSet.diff = diff
CloudFormationBackend.execute_change_set = execute_change_set
# It refuses every update with the same template and parameters, even one that reverts drift.
CloudFormationResponse._validate_different_update = lambda *_: None
for action in (
    create_change_set,
    signal_resource,
    cancel_update_stack,
    list_change_sets,
    detect_stack_drift,
    describe_stack_drift_detection_status,
    describe_stack_resource_drifts,
):
    setattr(CloudFormationResponse, action.__name__, action)

logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
# It ends with the test's process.
sys.stdin.read()
