"""Files to messages and arrays, and back. Every check on a file's contents is made here."""
