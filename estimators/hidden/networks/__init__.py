"""The fitted networks that users hold."""
