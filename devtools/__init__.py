"""Tools for working on the project. They are not installed with it."""
