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
    rules:
      # Only a bare io.EOF is the end of the data. A wrapped one is a lost connection.
      - linters: [errorlint]
        source: '[=!]= io\.EOF'
      # A message may end in an option's name, such as timeout:.
      - linters: [staticcheck]
        text: ST1005
        source: '[a-z]:", '
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
