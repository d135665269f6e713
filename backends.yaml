# Profiles for `--backend NAME`. They add to the ones that ship with qarp; `qarp backends` lists them all.
# docs/backends.md has every key. Credentials never go here.
backends:
  # Manila with twice its noise.
  aer-manila-2x:
    kind: aer
    shots: 1024
    noise: {device: fake_manila, strength: 2}

  # A device of your own design: four qubits in a line. Times are in microseconds.
  aer-line:
    kind: aer
    shots: 2048
    coupling: [[0, 1], [1, 2], [2, 3]]
    noise: {one_qubit: 0.0005, two_qubit: 0.008, readout: [0.01, 0.03], t1: 120, t2: 90}
    mitigation: [readout]

  # Any PennyLane device, by name.
  default.mixed:
    kind: pennylane
    device: default.mixed
    noise: {two_qubit: 0.01, readout: 0.02}

  # Nothing goes to a paid device without a budget, and from this file only if --backend names it.
  # A profile without `kind` adds keys to the shipped one:
  #
  # ibm:
  #   instance: my-instance
  #   budget: {seconds: 60}
  # braket-sv1:
  #   budget: {dollars: 1}
