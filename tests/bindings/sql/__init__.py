"""The SQL plugins, in the real engines."""
