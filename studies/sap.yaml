# Does surprisal explain how long garden paths hold readers up? The SAP benchmark (Huang et al., 2024).
#
#   ./run --configfile studies/sap.yaml
#
# docs/findings/sap.md goes through this file.
name: sap

models:
  GPT-2: {huggingface: openai-community/gpt2}

experiments:
  # We have no times for the benchmark's fillers, so bits become milliseconds by Natural Stories.
  stories:
    type: reading_times
    title: Milliseconds for a bit, in Natural Stories
    models: GPT-2
    text: naturalstories
    times: naturalstories-means
    context: sentence # as the benchmark's items are read
    smooth: true

  garden-paths:
    type: contrast
    title: Garden paths
    models: GPT-2
    stimuli:
      path: sap-garden-paths
      rename: {condition: construction}
      recode: {construction: {MVRR_UAMB: MV/RR, NPS_UAMB: NP/S, NPZ_UAMB: NP/Z}}
      item: [item, construction]
      conditions: [ambiguous, unambiguous]
      target: {ambiguous: disambPositionAmb, unambiguous: disambPositionUnamb}
      spillover: 2
    effect: ambiguous - unambiguous
    fit: {by: [label, construction, region]}
    fits:
      constructions:
        by: region
        formula: effect ~ construction + (1 | original_item)
        contrasts: construction
    figure: {x: construction, colour: label, panels: region}
    milliseconds:
      times: stories
      by: construction
      observed:
        - &published
          path: sap-garden-paths-effects
          columns: {effect: mean, ci_low: lower, ci_high: upper, region: ROI}
          rename: {coef: construction}
          recode:
            construction: {GPE_MVRR: MV/RR, GPE_NPS: NP/S, GPE_NPZ: NP/Z}
            region: &regions {0: target, 1: spillover1, 2: spillover2}
        - {<<: *published, path: sap-garden-paths-by-item, item: [item, construction]}

  agreement:
    type: contrast
    title: Agreement errors
    models: GPT-2
    stimuli: {path: sap-agreement, target: disambPosition, spillover: 2}
    effect: unagree - agree
    fit: {by: [label, region]}
    figure: {x: region, colour: label, panels: []}
    milliseconds:
      times: stories
      observed:
        - &agreement
          path: sap-agreement-effects
          columns: {effect: mean, ci_low: lower, ci_high: upper, region: ROI}
          recode: {region: *regions}
        - {<<: *agreement, path: sap-agreement-by-item}
