"""Checking work: by code at the end of each task, and by the verifier at the end of each round."""
