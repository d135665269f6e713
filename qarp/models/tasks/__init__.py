"""What is learned from a table: how labels are stored, and the loss, metrics and baselines that go with them."""
