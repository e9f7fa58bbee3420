"""The protobuf messages and enums of traceq.v1.

The classes are built from descriptors at import time, because generated code works only with
some versions of protobuf. After a change to the API, `ninja python_api` regenerates api.binpb.
"""

from __future__ import annotations

from importlib import resources
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

Message = Any

_FILE_DESCRIPTORS = descriptor_pb2.FileDescriptorSet.FromString(
    resources.files("traceq").joinpath("api.binpb").read_bytes()
).file
_MESSAGE_CLASSES: dict[str, Any] = message_factory.GetMessages(list(_FILE_DESCRIPTORS))
_ENUM_VALUES = {
    value.name: value.number
    for file in _FILE_DESCRIPTORS
    for enum in file.enum_type
    for value in enum.value
}


def get_message_class(name: str) -> Any:
    return _MESSAGE_CLASSES[f"traceq.v1.{name}"]


def get_enum_value(name: str) -> int:
    return _ENUM_VALUES[name]


def get_enum_name(prefix: str, number: int) -> str:
    """Returns the lowercase name without `prefix`, or "" if `number` is unknown.

    For example, the name of INDEX_STATE_INDEXED is "indexed".
    """
    for name, value in _ENUM_VALUES.items():
        if value == number and name.startswith(prefix):
            return name.removeprefix(prefix).lower()
    return ""
