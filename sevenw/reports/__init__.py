"""Reports that draw on all three apps."""
