"""The built-in meta-learners."""
