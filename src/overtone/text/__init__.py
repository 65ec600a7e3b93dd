"""From strings to token ids: the scanner, the vocabulary and word vectors."""
