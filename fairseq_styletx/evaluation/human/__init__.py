"""People's blind ratings of rewrites, as in the papers: the sheets, their key, and the scores."""
