"""Generates the messages and the typed calls from the protos, when the package is built."""
