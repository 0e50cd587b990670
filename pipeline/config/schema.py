"""A JSON Schema for configs, with which editors complete keys and mark unknown ones."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import CoreSchema
from pydantic_core.core_schema import BeforeValidatorFunctionSchema, ModelFieldsSchema

from pipeline.config.settings import Settings

_REFERENCE = {"type": "string", "pattern": r"\$\{\w+\}"}


class _AsWritten(GenerateJsonSchema):
    """Describes what people write, which is more than the settings hold: short forms and `${ENV}`."""

    def function_before_schema(self, schema: BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        full = super().function_before_schema(schema)
        function = getattr(schema["function"]["function"], "__name__", "")
        if function == "_expand":
            return full
        return {"anyOf": [full, {"not": {"type": "object"}}]}

    def model_fields_schema(self, schema: ModelFieldsSchema) -> JsonSchemaValue:
        section = super().model_fields_schema(schema)
        for key, value in section["properties"].items():
            default = {"default": value.pop("default")} if value.get("default") is not None else {}
            section["properties"][key] = {"anyOf": [value, _REFERENCE, {"type": "null"}]} | default
        return section

    def field_title_should_be_set(self, schema: CoreSchema | Any) -> bool:
        return False


def config_schema() -> dict[str, Any]:
    schema = Settings.model_json_schema(schema_generator=_AsWritten)
    return {"$schema": _AsWritten.schema_dialect, **schema, "title": "Scenewatch config"}
