# They run the graft on the path, since building it for each revision would take minutes.
- id: graft-lint
  name: graft lint
  description: Checks graft's packs of rules, with no model.
  entry: graft lint
  language: system
  files: (^|/)packs/([^/]+|.+/pack)\.ya?ml$
  require_serial: true

- id: graft-test
  name: graft test
  description: Runs the tests of graft's packs, and hunts for counterexamples to their rules.
  entry: graft test
  language: system
  files: (^|/)packs/([^/]+|.+/pack)\.ya?ml$
  require_serial: true
