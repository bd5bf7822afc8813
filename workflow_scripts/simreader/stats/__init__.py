"""The only place that talks to R."""
