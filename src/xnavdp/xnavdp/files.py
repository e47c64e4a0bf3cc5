"""Reading users' files into validated models, and writing ours without tearing them."""

import json
import os
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from xnavdp.errors import Refusal

CONFIG_DIR = Path(__file__).parent / "config"
MAX_YAML_BYTES = 64 * 1024
MAX_YAML_FIELDS = 1000


class Model(BaseModel):
    """Immutable, finite values; a misspelt field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _yes_is_no_number(cls, value: Any, info: ValidationInfo) -> Any:
        is_number = cls.model_fields[str(info.field_name)].annotation in (int, float)
        if is_number and isinstance(value, bool):
            raise ValueError("Input should be a number")
        return value


AnyModel = TypeVar("AnyModel", bound=BaseModel)


class _StrictLoader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML lets a repeated key win silently, which would hide an edited limit.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats '{key.value}'")
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        # Merges of merges grow exponentially.
        super().flatten_mapping(node)
        if len(node.value) > MAX_YAML_FIELDS:
            raise yaml.YAMLError(f"a mapping has more than the limit of {MAX_YAML_FIELDS} fields")


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_YAML_BYTES + 1)
        if len(content) > MAX_YAML_BYTES:
            raise Refusal(f"{path}: larger than the limit of {MAX_YAML_BYTES // 1024} KiB")
        document = yaml.load(content, _StrictLoader)
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise Refusal(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(document, dict):
        raise Refusal(f"{path}: expected lines of 'field: value'")
    return document


def validate(model: type[AnyModel], values: Any, source: object) -> AnyModel:
    """Build `model`, or refuse with the source, each wrong field and its cause."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(_describe(fault) for fault in error.errors())
        raise Refusal(f"{source}: {faults}") from error


def _describe(fault: Any) -> str:
    field = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return f"{field}: unknown field"
    cause = fault["msg"].removeprefix("Value error, ")
    if isinstance(fault["input"], str | int | float):
        cause += f" (got {fault['input']!r:.60})"
    return f"{field}: {cause}" if field else cause


def write_atomically(path: Path, content: bytes | memoryview) -> None:
    """Readers find the old file or the new one, even after a crash."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    except OSError as error:
        raise Refusal(f"{path}: cannot be written: {error.strerror}") from error


def check_writable(path: Path) -> None:
    """Refuse before a long job, not after it."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        cause = "it is a folder" if path.is_dir() else f"{folder} is no writable folder"
        raise Refusal(f"{path}: cannot be written: {cause}")


def check_new_folder(path: Path) -> None:
    check_writable(path / "file")
    if path.exists() and any(path.iterdir()):
        raise Refusal(
            f"{path}: already holds files, which are never overwritten; name a new folder"
        )


def write_json(path: Path, content: object) -> None:
    write_atomically(path, f"{json.dumps(content, indent=2)}\n".encode())
