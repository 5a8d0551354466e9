# `mkdocs serve` shows the manual, and `mkdocs build` writes it to site/.
site_name: eexsim
site_description: Measure the fraction of Type Ia supernovae with an early flux excess
strict: true
use_directory_urls: false  # links then work from the disk too; only the search needs a server

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # web fonts would need a network
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_options:  # one line may describe several arguments
              warn_missing_types: false
              warn_unknown_params: false
            docstring_section_style: list
            extensions: [griffe_pydantic, scripts/docstring_examples.py]
            filters: ["!^_", "!^(add_to|cautions|details|findings|outputs|page|model_config)$"]
            heading_level: 3
            members_order: alphabetical
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_toc_entry: false
            show_source: false

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/one-supernova.md
      - tutorials/excess-fraction.md
      - tutorials/cadences.md
  - Guide:
      - guide/commands.md
      - Measure:
          - guide/census.md
          - guide/fit.md
      - Search:
          - guide/detect.md
          - guide/trigger.md
      - Simulate:
          - guide/campaigns.md
          - guide/rates.md
          - guide/twins.md
          - guide/noise.md
          - guide/ecosystem.md
      - Plan:
          - guide/forecasts.md
      - Study the population:
          - guide/magee.md
          - guide/subtypes.md
          - guide/templates.md
  - Reference:
      - reference/glossary.md
      - reference/photometry-files.md
      - reference/surveys.md
      - reference/data.md
      - reference/configuration.md
      - reference/rise.md
      - reference/detectors.md
      - reference/models.md
      - reference/simulation.md
      - reference/python-api.md
      - reference/signatures.md
      - reference/architecture.md
      - reference/data-credits.md
  - Validation:
      - validation/census.md
      - validation/fit.md
      - validation/detectors.md
      - validation/score.md
      - validation/rates.md
      - validation/forecasts.md
      - validation/surveys.md
      - validation/noise.md
      - validation/models.md
      - validation/simulators.md
      - validation/magee.md
      - validation/subtypes.md
      - validation/templates.md
      - validation/performance.md
