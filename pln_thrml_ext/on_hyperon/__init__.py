"""The operations bound to hyperon."""
