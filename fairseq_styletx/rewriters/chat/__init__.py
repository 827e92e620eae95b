"""A chat model as a proposer: on this machine, or behind an OpenAI-compatible endpoint."""
