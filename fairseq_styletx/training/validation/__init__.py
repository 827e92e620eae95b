"""How a run ends: its rewrites of validation texts, the settings they choose, and a verdict."""
