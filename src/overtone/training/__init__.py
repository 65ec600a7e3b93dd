"""From examples to a Model: hold-out, fit, calibration and refit."""
