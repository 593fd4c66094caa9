"""The rows above and below the parts that are no parts: limits, units, conditions, totals and notes."""
