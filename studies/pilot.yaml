# Both papers' experiments on real text, in one report. Each part can also be run alone.
#
#   ./run --configfile studies/pilot.yaml
name: pilot
include: [pilot-roslund.yaml, pilot-choi.yaml]
scorecard: sound-2022 # beside the two papers' own claims
