"""Names, units and priors of physical parameters, and what keeps their values physical."""
