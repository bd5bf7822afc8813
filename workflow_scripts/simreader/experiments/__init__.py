"""From stimuli and models to tables of effects."""
