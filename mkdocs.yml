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

hooks: [scripts/manual_from_code.py]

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
      - guide/census.md
      - guide/fit.md
      - guide/detect.md
      - guide/reports.md
      - guide/trigger.md
      - guide/campaigns.md
      - guide/rates.md
      - guide/forecasts.md
      - guide/side-studies.md
  - Reference:
      - reference/photometry-files.md
      - reference/data.md
      - reference/models.md
      - reference/surveys.md
      - reference/outputs.md
      - reference/configuration.md
      - reference/formats.md
      - reference/python-api.md
      - reference/methods.md
      - reference/architecture.md
      - reference/data-credits.md
  - Validation:
      - validation/census.md
      - validation/fit.md
      - validation/detectors.md
      - validation/rates.md
      - validation/forecasts.md
      - validation/simulation.md
      - validation/side-studies.md
      - validation/performance.md
