"""From a user's data to a validated model, by stock fairseq commands."""
