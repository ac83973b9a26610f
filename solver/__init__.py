"""L1 optimization and propagation: arrays in, arrays out."""
