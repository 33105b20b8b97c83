"""The caller's tools, from a request in the shape of any of the three APIs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dsse._state.tree import describe

CUSTOM_INPUT = "input"  # the one parameter of a tool that takes free text
_CUSTOM_SCHEMA = {"properties": {CUSTOM_INPUT: {"type": "string"}}}
_MOST_SUBSCHEMAS = 64  # that are read for one parameter; references may go round in a circle
JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}


class DefinitionError(ValueError):
    """It says what is wrong with the request, so a proxy may show it to its client."""


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    schema: Mapping[str, Any]
    namespace: str | None = None
    is_custom: bool = False

    @property
    def full_name(self) -> str:
        return self.name if self.namespace is None else f"{self.namespace}::{self.name}"

    def declares(self, parameter: str | None) -> bool:
        return parameter in (self.schema.get("properties") or ())

    def types_of(self, parameter: str) -> set[str]:
        """Returns the JSON types that the schema allows, with "number" for integers; none if it does not say."""
        types: set[str] = set()
        schemas = [(self.schema.get("properties") or {}).get(parameter)]
        for _ in range(_MOST_SUBSCHEMAS):
            if not schemas:
                break
            schema = schemas.pop()
            if isinstance(schema, Mapping):
                types |= _own_types(schema)
                for key in ("anyOf", "oneOf", "allOf"):
                    schemas += _listed(schema.get(key))
                schemas.append(self._referenced(schema.get("$ref")))
        return types

    def _referenced(self, pointer: object) -> object:
        if not isinstance(pointer, str) or not pointer.startswith("#/"):
            return None
        node: object = self.schema
        for key in pointer[2:].split("/", _MOST_SUBSCHEMAS):
            node = node.get(key) if isinstance(node, Mapping) else None
        return node


def _own_types(schema: Mapping[str, Any]) -> set[str]:
    named = schema.get("type")
    types = {"number" if name == "integer" else name for name in [named, *_listed(named)] if isinstance(name, str)}
    values = [schema["const"]] if "const" in schema else _listed(schema.get("enum"))
    return types or {JSON_TYPES.get(type(value), "string") for value in values}


def _listed(node: object) -> list[Any]:
    return list(node[:_MOST_SUBSCHEMAS]) if isinstance(node, (list, tuple)) else []


class Definitions:
    """Raises ValueError for a list that no API would take."""

    def __init__(self, tools: Sequence[Mapping[str, Any]]) -> None:
        self.all = list(_read_list(tools, "tools", None))
        self._by_name: dict[str, Definition | None] = {}
        for definition in self.all:  # the bare name will do for a tool in a namespace, if no other has it
            other = self._by_name.setdefault(definition.name, definition)
            if other is not None and other.namespace != definition.namespace:
                self._by_name[definition.name] = None
        self._by_name |= {definition.full_name: definition for definition in self.all}

    def find(self, name: str) -> Definition | None:
        return self._by_name.get(name)


def _read_list(tools: object, where: str, namespace: str | None) -> Iterator[Definition]:
    if not isinstance(tools, (list, tuple)):
        raise DefinitionError(f"{where} must be a list of tool definitions, not {_describe(tools)}")
    for number, tool in enumerate(tools):
        yield from _read_tool(tool, f"{where}[{number}]", namespace)


def _read_tool(tool: object, where: str, namespace: str | None) -> Iterator[Definition]:
    fields = _object(tool, where)
    kind = fields.get("type")
    if kind is not None and not isinstance(kind, str):
        raise DefinitionError(f"{where}.type must be a string, not {_describe(kind)}")
    if (inner := kind or "function") in ("function", "custom") and inner in fields:  # chat completions
        where += f".{inner}"
        fields = _object(fields[inner], where)
    name = fields.get("name")
    if name is None and kind not in (None, "function", "custom", "namespace"):
        return  # such as web_search, which is not the model's to call
    if not isinstance(name, str) or not name:
        raise DefinitionError(f"{where} needs a name, as a string")
    if kind == "namespace":
        if namespace is not None:
            raise DefinitionError(f"{where} is a namespace inside a namespace")
        yield from _read_list(fields.get("tools"), f"{where}.tools", name)
    elif kind == "custom" and "input_schema" not in fields:  # to Anthropic, any tool of the caller's is "custom"
        yield Definition(name, _CUSTOM_SCHEMA, namespace, is_custom=True)
    else:
        key = "input_schema" if "input_schema" in fields else "parameters"
        schema = {} if fields.get(key) is None else _object(fields[key], f"{where}.{key}")
        if schema.get("properties") is not None:
            _object(schema["properties"], f"{where}.{key}.properties")
        yield Definition(name, schema, namespace)


def _object(node: object, where: str) -> Mapping[str, Any]:
    if not isinstance(node, Mapping):
        raise DefinitionError(f"{where} must be an object, not {_describe(node)}")
    return node


def _describe(node: object) -> str:
    return describe(node) if type(node) in JSON_TYPES else f"a {type(node).__name__}"
