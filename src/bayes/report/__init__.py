"""Results as blocks and as JSON trees, and a writer for each format."""
