"""Training for the samplers. Only ``unet`` and ``fit_scout`` need torch."""
