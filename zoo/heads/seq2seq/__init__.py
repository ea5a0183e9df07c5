"""Sequence to sequence: a language model of a target, conditioned on a source."""
