"""Memory in each tier. A pointer becomes a root object and a byte offset."""
