"""What fairseq's own commands need in order to rewrite with these tasks."""
