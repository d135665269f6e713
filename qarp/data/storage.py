"""A schema and fitted features as plain data, for model files. docs/formats.md describes them."""

from dataclasses import fields
from typing import Any

import numpy as np
from pydantic import BaseModel, FiniteFloat, NonNegativeInt, StrictBool

from qarp.data.encoding import Encoder
from qarp.data.features import Features
from qarp.data.means import Means
from qarp.data.rules.column import Column
from qarp.data.schema import Schema
from qarp.support.documents import expect

_Vector = list[FiniteFloat]


class _StoredSchema(BaseModel, allow_inf_nan=False):
    columns: tuple[Column, ...]
    named: StrictBool
    ignored: frozenset[str] = frozenset()
    target: Column | None = None


class _SchemaOfFormat1(BaseModel):
    names: tuple[str, ...]
    levels: tuple[tuple[str, ...] | None, ...]
    named: StrictBool

    def migrated(self) -> Schema:
        """It recorded no spelling and no range, so its columns take what they took then."""
        columns = (
            Column(name, "category", levels, open_ended=True) if levels else Column(name, unit=None)
            for name, levels in zip(self.names, self.levels, strict=True)
        )
        return Schema(tuple(columns), self.named)


class _StoredMeans(BaseModel):
    feature: NonNegativeInt
    number: NonNegativeInt
    table: _Vector


class _StoredEncoder(BaseModel):
    source: list[NonNegativeInt]
    indicator: list[StrictBool]
    value: list[FiniteFloat | None]
    means: list[_StoredMeans] = []


class _StoredFeatures(BaseModel):
    encoder: _StoredEncoder
    knots: list[_Vector] | None
    scores: list[_Vector] | None
    centre: _Vector | None
    spread: _Vector | None
    projection: list[_Vector] | None
    bounds: list[tuple[FiniteFloat, FiniteFloat]] | None = None
    component_bounds: list[tuple[FiniteFloat, FiniteFloat]] | None = None
    factor: FiniteFloat = 1.0
    offset: FiniteFloat = 0.0


def schema_to_data(schema: Schema) -> dict[str, Any]:
    columns = [column_to_data(column) for column in schema.columns]
    target = schema.target and column_to_data(schema.target)
    return {"columns": columns, "named": schema.named, "ignored": sorted(schema.ignored), "target": target}


def column_to_data(column: Column) -> dict[str, Any]:
    """The fields that differ from their defaults."""
    return {f.name: value for f in fields(column) if (value := getattr(column, f.name)) != f.default}


def schema_from_data(data: Any) -> Schema:
    if isinstance(data, dict) and "names" in data:
        schema = _SchemaOfFormat1.model_validate(data).migrated()
    else:
        schema = Schema(**dict(_StoredSchema.model_validate(data)))
    expect(len(set(schema.names)) == len(schema.names) and schema.needed, "columns")
    for column in filter(None, (*schema.columns, schema.target)):
        expect(len(set(column.levels)) == len(column.levels), "categories")
        expect(bool(column.levels) == (column.kind == "category"), "categories")
        expect(min(column.sizes or [1]) > 0, "range")
    return schema


def features_to_data(features: Features) -> dict[str, Any]:
    encoder = features.encoder
    stages = {name: getattr(features, name) for name in _StoredFeatures.model_fields if name != "encoder"}
    return {
        "encoder": {
            "source": encoder.source.tolist(),
            "indicator": encoder.indicator.tolist(),
            "value": [None if np.isnan(value) else value for value in encoder.value.tolist()],
            "means": [
                {"feature": feature, "number": means.number, "table": means.table.tolist()}
                for feature, means in encoder.means.items()
            ],
        },
        "width": features.width,
    } | {name: np.asarray(numbers).tolist() for name, numbers in stages.items()}


def features_from_data(data: Any, schema: Schema, width: int) -> Features:
    stored = dict(_StoredFeatures.model_validate(data))
    encoder = _encoder(stored.pop("encoder"), schema)
    factor, offset = stored.pop("factor"), stored.pop("offset")
    expect(factor, "factor")
    arrays = {name: np.array(rows, dtype=float) for name, rows in stored.items() if rows}
    inputs = arrays["projection"].shape[1] if "projection" in arrays else len(encoder.source)
    expect(inputs <= width, "number of features")
    for name, array in arrays.items():
        expect(len(array) == (inputs if name == "component_bounds" else len(encoder.source)), name)
    for first, second in (("knots", "scores"), ("centre", "spread")):
        expect(np.shape(stored[first]) == np.shape(stored[second]), second)
    expect((arrays.get("spread", np.ones(1)) > 0).all(), "spread")
    features = Features(encoder, width, factor=factor, offset=offset, **arrays)
    expect(np.isfinite(features.transform(np.full((1, len(schema.names)), np.nan))).all(), "features")
    return features


def _encoder(stored: _StoredEncoder, schema: Schema) -> Encoder:
    count = len(stored.source)
    expect(len(stored.indicator) == len(stored.value) == count, "encoder")
    expect(max(stored.source, default=0) < len(schema.names), "encoder")
    expect(all(each.feature < count and len(each.table) >= 2 for each in stored.means), "means")
    for column, indicator, value in zip(stored.source, stored.indicator, stored.value, strict=True):
        if indicator and value is not None:
            expect(0 <= value < len(schema.levels[column] or ()), "category")
    return Encoder(
        np.array(stored.source, int),
        np.array(stored.indicator, bool),
        np.array(stored.value, float),
        {each.feature: Means(np.array(each.table), each.number) for each in stored.means},
    )
