"""Finds the smallest good circuit: a short list, a race, shrinking and the pick."""
