version: "2"

linters:
  enable:
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    rules:
      # A deferred clean-up has nowhere to report. Closes that can lose data are not deferred.
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|Remove|RemoveAll)\('

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
