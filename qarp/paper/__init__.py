"""The paper's datasets, meta-learners and tables."""
