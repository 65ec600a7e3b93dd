"""The `overtone` command: one file for each verb, which parses, calls the library and prints."""
