"""The "true" robots of simulated runs. Nothing that estimates or plans may look inside them."""
