version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gochecknoinits
    - misspell
    - unconvert
  exclusions:
    presets:
      - std-error-handling
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
