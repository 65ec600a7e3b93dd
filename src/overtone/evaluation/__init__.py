"""Metrics and intervals: arrays in, numbers out."""
