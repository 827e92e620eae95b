"""A recipe is a list of stages; a stage is one command."""
