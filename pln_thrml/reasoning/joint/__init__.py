"""Questions to the joint model of a knowledge base."""
