"""Checks a profile's keys. Each kind describes its own as an `Options` model."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from qarp.support import limits
from qarp.support.errors import InputError, unknown

Shots = Annotated[int, Field(strict=True, ge=1, le=limits.SHOTS)]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class OnlyShots(Options):
    shots: Shots | None = None


Model = TypeVar("Model", bound=Options)


def parse(model: type[Model], profile_name: str, options: Mapping[str, Any]) -> Model:
    """`options` as a `model`. A mistake is named by its key, and its value is never repeated."""
    try:
        return model.model_validate(dict(options))
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, and is the more useful of the two to hear about.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise InputError(f"backend {profile_name!r}: {_explain(model, problem)}") from None


def _explain(model: type[BaseModel], problem: Mapping[str, Any]) -> str:
    path: list[str] = []
    for part in problem["loc"]:
        # The other parts are list positions and the members of unions.
        if part in model.model_fields:
            path.append(part)
            model = next(_models_in(model.model_fields[part].annotation), model)
    key = ".".join(path)
    if problem["type"] in ("extra_forbidden", "invalid_key"):
        return f"{f'under {key!r}, ' if key else ''}{unknown('key', problem['loc'][-1], model.model_fields)}"
    if problem["type"] == "missing":
        return f"the key {key!r} is missing"
    if problem["type"] == "model_type":
        return f"{key!r} should be a mapping with the keys: {', '.join(model.model_fields)}"
    message = problem["msg"].removeprefix("Value error, ")
    if key and message.startswith("Input "):
        return f"{key!r} {message.removeprefix('Input ')}"
    return f"{key!r}: {message}" if key else message


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
