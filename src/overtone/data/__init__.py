"""From files and sequences to labelled examples, and back to files."""
