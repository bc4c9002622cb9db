"""The gateway's adapters to robots' drivers."""
