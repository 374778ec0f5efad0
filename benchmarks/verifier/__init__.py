"""How often the verifier catches work that is falsely called done, and how often it rejects honest work."""
