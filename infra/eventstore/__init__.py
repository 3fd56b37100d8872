"""The log: one gap-free sequence of events, their content beside it, under one Merkle tree."""
