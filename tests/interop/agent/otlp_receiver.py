"""Stands in for an OTLP/HTTP server, with OpenTelemetry's own decoder.

It takes receiver.py's flags and prints as that does. A service that --refuse names is
rejected, in an answer of partial success, unless --in-turn is given.
"""

import functools
import gzip
from typing import Any

from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from opentelemetry.proto.collector.profiles.v1development.profiles_service_pb2 import (
    ExportProfilesServiceRequest, ExportProfilesServiceResponse)

import receiver
from receiver import Refusal, require


def check_fields_are_known(message: Any) -> None:
    require(len(UnknownFieldSet(message)) == 0, f"unknown field in {message.DESCRIPTOR.name}")
    for field, value in message.ListFields():
        if field.message_type:
            for inner in value if field.is_repeated else [value]:
                check_fields_are_known(inner)


def check_tables(dictionary: Any) -> None:
    for field in dictionary.DESCRIPTOR.fields:
        rows = [row if isinstance(row, str) else row.SerializeToString()
                for row in getattr(dictionary, field.name)]
        require(rows and not rows[0], f"{field.name} does not start with the zero value")
        require(len(set(rows)) == len(rows), f"{field.name} has equal rows")


def attributes_of(row: Any, dictionary: Any) -> dict[str, str]:
    attributes = [dictionary.attribute_table[index] for index in row.attribute_indices]
    return {dictionary.string_table[one.key_strindex]: one.value.string_value
            for one in attributes}


def frames_of(location: Any, dictionary: Any) -> list[tuple[str, dict[str, Any]]]:
    text = dictionary.string_table
    mapping = dictionary.mapping_table[location.mapping_index]
    require(not location.mapping_index
            or mapping.memory_start <= location.address < mapping.memory_limit,
            "an address is outside its mapping")
    require(location.lines, "a location has no name")
    place = {"binary": text[mapping.filename_strindex],
             "offset": location.address - mapping.memory_start + mapping.file_offset,
             **attributes_of(location, dictionary), **attributes_of(mapping, dictionary)}
    functions = [dictionary.function_table[line.function_index] for line in location.lines]
    return [(text[function.name_strindex],
             {"source": text[function.filename_strindex], "line": line.line, **place})
            for function, line in zip(functions, location.lines)]


def describe(profile: Any, dictionary: Any) -> dict[str, Any]:
    text = dictionary.string_table
    require(len(profile.profile_id) == 16 and any(profile.profile_id), "bad profile ID")
    frames_at = functools.cache(lambda index: frames_of(dictionary.location_table[index],
                                                        dictionary))
    folded, functions = [], {}
    for sample in profile.samples:
        require(len(sample.values) == 1 and not sample.timestamps_unix_nano, "not one value")
        frames = [frame for index in dictionary.stack_table[sample.stack_index].location_indices
                  for frame in frames_at(index)]
        functions.update(frames)
        folded.append(f"{';'.join(name for name, _ in reversed(frames))} {sample.values[0]}\n")
    return {"folded": "".join(folded), "functions": functions, "id": profile.profile_id.hex(),
            "time": profile.time_unix_nano, "duration": profile.duration_nano,
            "period": profile.period,
            "types": [f"{text[kind.type_strindex]}/{text[kind.unit_strindex]}"
                      for kind in (profile.sample_type, profile.period_type)]}


class Handler(receiver.Handler):
    route = "/v1development/profiles"
    content_type = "application/x-protobuf"

    def take(self, body: bytes, stored: list[dict[str, Any]]) -> bytes:
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        try:
            request = ExportProfilesServiceRequest.FromString(body)
        except DecodeError as error:
            raise Refusal(400, repr(error)) from error
        check_fields_are_known(request)
        check_tables(request.dictionary)
        require(request.resource_profiles, "no profiles")
        response = ExportProfilesServiceResponse()
        for resource in request.resource_profiles:
            labels = {one.key: one.value.string_value for one in resource.resource.attributes}
            [scope] = resource.scope_profiles
            [profile] = scope.profiles
            try:
                receiver.check_quota(labels["service.name"])
            except Refusal as refusal:
                if receiver.settings.in_turn:
                    raise
                response.partial_success.rejected_profiles += 1
                response.partial_success.error_message = (
                    f"{refusal}, {self.headers['Authorization']}")
                continue
            stored.append({"service": labels["service.name"], "labels": labels,
                           **describe(profile, request.dictionary)})
        return bytes(response.SerializeToString())

    def explain(self, why: str) -> bytes:
        """A google.rpc.Status with only its message, which is field 2."""
        message = why.encode()[:127]
        return bytes([2 << 3 | 2, len(message)]) + message


receiver.serve(Handler)
