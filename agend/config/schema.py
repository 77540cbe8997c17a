"""The JSON Schema that editors use to complete and check fleet.yaml.

After changing a model: `python -m agend.config.schema`.
"""

import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from adapters.registry import BACKENDS
from agend.config.layout import FleetFile, keys_without_effect
from agend.config.models import BackendOptions, Web
from memory.guards.guard import Guard

SCHEMA_FILE = Path(__file__).with_name("fleet.schema.json")


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def encode_default(self, dft: Any) -> Any:
        return sorted(dft) if isinstance(dft, frozenset) else super().encode_default(dft)

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(name).removesuffix("Settings")

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        result = super().model_schema(schema)
        result["title"] = self.normalize_name(result["title"])
        properties = result["properties"]
        if schema["cls"] is BackendOptions:
            del properties["options"]
            return result
        if "backend" in properties:
            properties["backend"]["examples"] = list(BACKENDS)  # an ACP program has any name
        for key, value in properties.items():
            properties[key] = _nullable(value)
        for key, reason in keys_without_effect(schema["cls"]).items():
            properties[key] = {"description": f"Has no effect: {reason}.", "deprecated": True}
        if schema["cls"] is Guard:
            return result
        if schema["cls"] is Web:  # it may be `on`, or hold the earlier AgEnD's many keys
            idle = {"description": "Has no effect.", "deprecated": True}
            return result | {"type": ["object", "boolean", "string"], "additionalProperties": idle}
        return result | {"patternProperties": {"^x-": {}}, "additionalProperties": False}


def _nullable(value: JsonSchemaValue) -> JsonSchemaValue:
    """Any key may be null, which stands for its default."""
    notes = {key: value.pop(key) for key in ("description", "default") if key in value}
    if "$ref" in value and isinstance(notes.get("default"), dict):
        del notes["default"]  # its own keys give them
    choices = value["anyOf"] if value.keys() == {"anyOf"} else [value]
    null = {"type": "null"}
    return notes | {"anyOf": choices if null in choices else [*choices, null]}


def generate() -> str:
    schema = FleetFile.model_json_schema(schema_generator=_Generator)
    header = {"$schema": _Generator.schema_dialect, "title": "fleet.yaml"}
    return json.dumps(header | schema | header, indent=2) + "\n"


if __name__ == "__main__":
    SCHEMA_FILE.write_text(generate())
