"""Whole maps and cohorts of them: exploring, training, validating and classifying."""
