"""The nodes of a run. Only the gateway knows which robot it faces."""
