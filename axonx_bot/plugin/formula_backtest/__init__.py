"""The Task `formula_backtest`: a formula's scores, run through AxonX's own stock engine."""
