"""One module per subcommand: each parses flags, calls the library and prints."""
