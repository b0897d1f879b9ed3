"""A module for each command, found by its name. Each imports the mathematics only when it runs."""
