"""An example of a plugin: how a sentence's mean surprisal depends on its length.

Its files are best read in this order: schema, plan, measure, effects, figure and methods.
"""

from simreader.experiments import Kind, Versions

from .plan import plan_length
from .schema import Length

KIND = Kind(schema=Length, plan=plan_length, versions=Versions(scores=1, effects=1, figure=1))
