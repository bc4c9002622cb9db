"""Models that say what the sensors should read, behind one interface."""
