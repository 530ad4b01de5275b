"""A user's own RTL, described in a TOML project file."""
