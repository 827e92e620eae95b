"""The routes that only the playground uses. No file is kept."""
