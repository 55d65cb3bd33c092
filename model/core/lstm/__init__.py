"""LSTM-Att and the LSTM with uniform attention (Visual7W §5)."""
