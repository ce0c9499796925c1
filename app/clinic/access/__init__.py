"""Who may do what: accounts, signing in, tokens, and the devices that patients play on."""
