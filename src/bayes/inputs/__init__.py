"""From words and files to numbers."""
