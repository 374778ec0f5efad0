"""The OpenAI protocol: Jarvis as a model that other programs can chat with."""
