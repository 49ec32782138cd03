"""How early, quiet and fast the predictor is, beside two rules that sites use instead."""
