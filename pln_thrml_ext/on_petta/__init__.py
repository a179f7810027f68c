"""The operations bound to PeTTa, whose Python has no hyperon."""
