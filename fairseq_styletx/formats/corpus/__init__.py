"""Reading and cleaning users' tables and folders."""
