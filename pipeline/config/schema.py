"""A JSON Schema for configs, with which editors complete keys and mark unknown ones."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import BeforeValidatorFunctionSchema, ModelFieldsSchema

from pipeline.config.settings import Settings

_REFERENCE = {"type": "string", "pattern": r"\$\{\w+\}"}
_NOTHING = {"type": "null"}


class _AsWritten(GenerateJsonSchema):
    """Describes what people write, which is more than the settings hold: short forms and `${ENV}`."""

    def function_before_schema(self, schema: BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        full = super().function_before_schema(schema)
        function = getattr(schema["function"]["function"], "__name__", "")
        if function == "_expand":
            return full
        if full.get("type") == "object":  # Its rules for keys still hold where there are keys.
            return {keyword: value for keyword, value in full.items() if keyword != "type"}
        return {"anyOf": [full, {"not": {"type": "object"}}]}

    def model_fields_schema(self, schema: ModelFieldsSchema) -> JsonSchemaValue:
        section = super().model_fields_schema(schema)
        for key, value in section["properties"].items():
            default = value.pop("default", None)
            forms = [form for form in value.get("anyOf", [value]) if form != _NOTHING]
            section["properties"][key] = {"anyOf": [*forms, _REFERENCE, _NOTHING]}
            if default is not None:
                section["properties"][key]["default"] = default
        return section

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def config_schema() -> dict[str, Any]:
    schema = Settings.model_json_schema(schema_generator=_AsWritten)
    return {"$schema": _AsWritten.schema_dialect, **schema, "title": "Scenewatch config"}
