"""Knowledge learned from data."""
