"""A model from raw cells to answers. `Pipeline` serves every family, and each task adds a subclass."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from qarp.circuits.amplitudes import loading_angles, normalise
from qarp.data.encoding import Encoder
from qarp.data.features import Features
from qarp.data.means import Means
from qarp.data.rules.column import Column
from qarp.estimators.exports.standalone.cells import Rows, read_rows
from qarp.estimators.exports.standalone.simulator import Circuit, Operation
from qarp.models.model import Head
from qarp.models.tasks.classification import class_scores, softmax


class Pipeline(ABC):
    def __init__(self, data: dict[str, Any]) -> None:
        self._columns = [Column(**fields) for fields in data["schema"]["columns"]]
        ignored = data["schema"]["ignored"]
        self._needed = {i: column for i, column in enumerate(self._columns) if column.name not in ignored}
        self._features = _features_of(**data["features"])
        self._parts = data["parts"]
        self._circuits = [
            Circuit(**part["program"], weights=weights) for part in self._parts for weights in part["weights"]
        ]
        scale, bias, output = data["head"]
        self._head = Head(np.array(scale), np.array(bias), np.array(output, int))

    def features(self, rows: Rows) -> np.ndarray:
        """The rows as the circuits are fed them, shape (rows, features)."""
        return self._features.transform(read_rows(rows, self._columns, self._needed))

    def input_values(self, rows: Rows) -> np.ndarray:
        """The inputs of the model's OpenQASM program, and the parameters of its Qiskit circuits."""
        features, values = self.features(rows), []
        if all(part["formulas_given"] is None for part in self._parts):
            return features
        for part in self._parts:
            if part["formulas_given"] is None:
                values.append(features)
                continue
            circuit = Circuit(**part["program"], weights=[])
            inputs = np.reshape(circuit.inputs(features), (len(circuit.formulas), len(features))).T
            values += [loading_angles(normalise(inputs[:, formulas])) for _, formulas in circuit.loads]
            values += [inputs[:, part["formulas_given"]]]
        return np.hstack(values)

    def circuits(self, rows: Rows) -> list[tuple[list[Operation], list[int]]]:
        """For each circuit, its gates for these rows, and the wires whose product of Z is measured."""
        features = self.features(rows)
        return [(list(circuit.operations(features)), circuit.readout) for circuit in self._circuits]

    def expectations(self, rows: Rows) -> np.ndarray:
        """The exact readouts, shape (rows, circuits)."""
        features = self.features(rows)
        return np.column_stack([circuit.expectations(features) for circuit in self._circuits])

    def predict(self, rows: Rows) -> list[Any]:
        """An answer for each row."""
        return self.predict_from(self.expectations(rows))

    def predict_from(self, expectations: Any) -> list[Any]:
        """The answers for readouts that were measured elsewhere, shape (rows, circuits)."""
        return self._answers(self._head.outputs(np.asarray(expectations, float)))

    @abstractmethod
    def _answers(self, outputs: np.ndarray) -> list[Any]: ...


class Classifier(Pipeline):
    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__(data)
        self._classes, self._to_probabilities = data["classes"], np.array(data["to_probabilities"])

    def classes(self) -> list[Any]:
        """The labels, in the order of `predict_proba`."""
        return list(self._classes)

    def predict_proba(self, rows: Rows) -> np.ndarray:
        """Shape (rows, classes)."""
        return softmax(class_scores(self._head.outputs(self.expectations(rows)) + self._to_probabilities))

    def _answers(self, outputs: np.ndarray) -> list[Any]:
        return [self._classes[best] for best in class_scores(outputs).argmax(axis=1)]


class Regressor(Pipeline):
    def _answers(self, outputs: np.ndarray) -> list[Any]:
        return outputs[:, 0].tolist()


def _features_of(encoder: dict[str, Any], width: int, **arrays: Any) -> Features:
    means = {each["feature"]: Means(np.array(each["table"])) for each in encoder["means"]}
    source, indicator = np.array(encoder["source"], int), np.array(encoder["indicator"], bool)
    stages = {name: np.array(numbers) for name, numbers in arrays.items() if numbers}
    return Features(Encoder(source, indicator, np.array(encoder["value"], float), means), width, **stages)
