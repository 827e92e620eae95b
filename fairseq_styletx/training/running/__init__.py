"""Running, resuming and timing a recipe's stages."""
