"""Tasks, and the families of model that can be trained for them."""
