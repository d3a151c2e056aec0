- id: overheard
  name: overheard
  description: Refuse a commit that has a credential. Uses the overheard on your PATH.
  entry: overheard scan --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]

- id: overheard-from-source
  name: overheard
  description: The same, but pre-commit builds overheard, which needs a C compiler.
  entry: overheard scan --staged
  language: golang
  pass_filenames: false
  always_run: true
  stages: [pre-commit]

- id: overheard-files
  name: overheard
  description: Check the files that pre-commit names, for --all-files in CI.
  entry: overheard scan --
  language: system
