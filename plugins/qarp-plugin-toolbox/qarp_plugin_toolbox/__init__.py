"""An embedding, a measure set, a meta-learner and a backend kind for qarp."""

import qarp
from qarp_plugin_toolbox.alignment import alignments
from qarp_plugin_toolbox.dense import dense
from qarp_plugin_toolbox.learner import gaussian_process
from qarp_plugin_toolbox.miscalibrated import create


@qarp.hookimpl
def qarp_embeddings() -> list[qarp.Embedding]:
    return [qarp.Embedding("dense", dense, columns=lambda qubits: 2 * qubits)]


@qarp.hookimpl
def qarp_measures() -> list[qarp.MeasureSet]:
    return [qarp.MeasureSet("alignment", alignments)]


@qarp.hookimpl
def qarp_meta_learners() -> list[qarp.MetaLearner]:
    return [qarp.MetaLearner("gaussian-process", gaussian_process)]


@qarp.hookimpl
def qarp_backends() -> list[qarp.BackendKind]:
    return [qarp.BackendKind("miscalibrated", create)]
