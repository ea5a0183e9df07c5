"""Text classification: an encoder, masked pooling and a softmax."""
