"""The check: rules where a value can be compared, and a learnt verdict for the rest."""
