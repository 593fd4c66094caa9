"""The penalised log-loss, and its derivatives."""
