"""Paid crowds: batches, reconciling and the ledger."""
