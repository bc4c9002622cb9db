"""The run folder: the estimate, the calibrated model and the report."""
