"""Sequence tagging: word and character features, an encoder, and a softmax or a CRF."""
