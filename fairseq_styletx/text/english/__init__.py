"""What is known of English, as data. Other languages go by libraries and Unicode's properties."""
