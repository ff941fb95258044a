"""The emulated AWS account. No other package imports moto."""
