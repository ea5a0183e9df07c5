"""Raw text to token ids, the same way in Python and in an export."""
