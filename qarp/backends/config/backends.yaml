# The profiles that ship with qarp. None has a budget, so none can spend anything.
default: native
backends:
  native:
    description: qarp's own engine, exact
    kind: native
  native-shots:
    description: qarp's own engine, with shot noise
    kind: native
    shots: 1024

  default.qubit:
    description: PennyLane's simulator, exact
    kind: pennylane
    device: default.qubit
  lightning.qubit:
    description: PennyLane's C++ simulator, exact
    kind: pennylane
    device: lightning.qubit

  aer-ideal:
    description: Aer, with shot noise only
    kind: aer
    shots: 4096
  aer-manila:
    description: Aer as IBM's 5-qubit Manila
    kind: aer
    shots: 1024
    noise: {device: fake_manila}
  aer-manila-mitigated:
    description: aer-manila with both mitigations
    kind: aer
    shots: 1024
    noise: {device: fake_manila}
    mitigation: [readout, zne]
  aer-torino:
    description: Aer as IBM's 133-qubit Torino, now retired
    kind: aer
    shots: 1024
    noise: {device: fake_torino}
  aer-fez:
    description: Aer as IBM's 156-qubit Fez, packed and with automatic shots
    kind: aer
    shots: auto
    pack: true
    noise: {device: fake_fez}
  aer-rates:
    description: Aer, fully connected, with uniform noise
    kind: aer
    shots: 1024
    noise: {one_qubit: 0.001, two_qubit: 0.01, readout: [0.01, 0.03], t1: 100, t2: 80}

  braket-local:
    description: Braket's local simulator
    kind: braket
    device: local
    shots: 1024
  braket-sv1:
    description: Braket's managed simulator SV1
    kind: braket
    device: arn:aws:braket:::device/quantum-simulator/amazon/sv1
    shots: 1024
  ibm:
    description: The least busy IBM device
    kind: ibm
    device: least_busy
