pack: ranking/serving
version: 1.0.0
description: What the ranking team's models go through.
imports:
  - default
  - git: PLATFORM_URL  # run.sh puts a file:// URL here.
    rev: v1.4.0
    version: ^1.2
    disable: [fuse-matmul-bias]
    with: {min_units: 1}
