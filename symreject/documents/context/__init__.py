"""What a document has defined and assumed by the time of each step."""
