"""What the gateway decides: which samples pass, which motions go to the robot, and how it is stopped."""
