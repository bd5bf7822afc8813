"""The typed study file, and the plan made from it. Imports neither torch nor R."""
