"""PyTorch modules and the training loop. `MaxConv` is meant for users' own networks too."""

from overtone.nn.max_conv import MaxConv

__all__ = ["MaxConv"]
