"""Each MeTTa operation, written once on plain terms. Nothing here imports an interpreter."""
