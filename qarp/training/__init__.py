"""The loss, the optimiser, gradients and training protocols."""
