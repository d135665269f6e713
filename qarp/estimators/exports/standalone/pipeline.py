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
from qarp.models.kernel.head import KernelHead
from qarp.models.model import Head
from qarp.models.tasks.classification import class_scores, softmax

_READOUTS_AT_ONCE = 2**22


class Pipeline(ABC):
    def __init__(self, data: dict[str, Any]) -> None:
        self._columns = [Column(**fields) for fields in data["schema"]["columns"]]
        ignored = data["schema"]["ignored"]
        self._needed = {i: column for i, column in enumerate(self._columns) if column.name not in ignored}
        self._features = _features_of(**data["features"])
        self._parts = data["parts"]
        self._head = _head_of(data)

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
        each = (Circuit(**part["program"], weights=own) for part in self._parts for own in part["weights"])
        return [(list(circuit.operations(features)), circuit.readout) for circuit in each]

    def expectations(self, rows: Rows) -> np.ndarray:
        """The exact readouts, shape (rows, circuits)."""
        return self._readouts(self.features(rows))

    def _readouts(self, features: np.ndarray) -> np.ndarray:
        return np.hstack(
            [
                Circuit(**part["program"], weights=[]).expectations(part["weights"], features)
                for part in self._parts
            ]
        )

    def _outputs(self, rows: Rows) -> np.ndarray:
        features, circuits = self.features(rows), sum(len(part["weights"]) for part in self._parts)
        size = max(_READOUTS_AT_ONCE // circuits, 1)
        chunks = np.split(features, range(size, len(features), size))
        return np.vstack([self._head.outputs(self._readouts(chunk)) for chunk in chunks])

    def predict(self, rows: Rows) -> list[Any]:
        """An answer for each row."""
        return self._answers(self._outputs(rows))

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
        return softmax(class_scores(self._outputs(rows) + self._to_probabilities))

    def _answers(self, outputs: np.ndarray) -> list[Any]:
        return [self._classes[best] for best in class_scores(outputs).argmax(axis=1)]


class Regressor(Pipeline):
    def _answers(self, outputs: np.ndarray) -> list[Any]:
        return outputs[:, 0].tolist()


def _head_of(data: dict[str, Any]) -> Head | KernelHead:
    if "kernel_machine" in data:
        return KernelHead.from_data(data["kernel_machine"])
    scale, bias, output = data["head"]
    return Head(np.array(scale), np.array(bias), np.array(output, int))


def _features_of(
    encoder: dict[str, Any], width: int, factor: float, offset: float, **arrays: Any
) -> Features:
    means = {each["feature"]: Means(np.array(each["table"])) for each in encoder["means"]}
    source, indicator = np.array(encoder["source"], int), np.array(encoder["indicator"], bool)
    stages = {name: np.array(numbers) for name, numbers in arrays.items() if numbers}
    fitted = Encoder(source, indicator, np.array(encoder["value"], float), means)
    return Features(fitted, width, factor=factor, offset=offset, **stages)
