"""Ansätze and embeddings to a Program."""
