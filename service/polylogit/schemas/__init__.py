"""The shapes of options, requests, replies and stored files."""
