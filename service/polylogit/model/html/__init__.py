"""A model as HTML: its card for a notebook, and its report for an auditor."""
