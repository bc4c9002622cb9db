"""Sensor data, in memory and on disk."""
