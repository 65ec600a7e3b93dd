"""Predictors that need no PyTorch."""
