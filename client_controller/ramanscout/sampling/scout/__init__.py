"""The learned sampler."""
