# `mkdocs serve` shows the manual. docs/site_hooks.py adds the README, the reference, the gallery and the menu.
site_name: fgraph
site_dir: build/site
use_directory_urls: false
exclude_docs: |
  site_hooks.py
  __pycache__/
hooks: [docs/site_hooks.py]
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
markdown_extensions: [pymdownx.highlight: {noclasses: true}, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: ["docs/site_hooks.py:PlainDocstrings"]
            docstring_style: null
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            members_order: source
            filters: ["!^_"]
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
