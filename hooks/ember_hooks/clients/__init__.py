"""One module for each client, holding a `CALL`: its subclass of `wire.Call`."""
