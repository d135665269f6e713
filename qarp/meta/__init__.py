"""The knowledge base, meta-learners, the race and their evaluation."""
