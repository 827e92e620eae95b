"""Users' files: lines of text, tables, and corpus folders."""
