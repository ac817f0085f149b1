name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  NEXT_TELEMETRY_DISABLED: '1'

jobs:
  tests:
    # The same script as anywhere else. It installs Debian packages and captures packets, so it runs as root.
    runs-on: ubuntu-latest
    container: node:26-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: .ci/run

  cypress:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with: { node-version: 26, cache: npm }
      - run: npm ci
      # Installing skips the download of the Cypress binary.
      - run: npx cypress install
      - run: npx cypress run --browser chrome
      - if: failure()
        uses: actions/upload-artifact@v6
        with: { name: cypress-screenshots, path: cypress/screenshots }

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        # npm clones the checkout for the git URL.
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v7
        with: { node-version: 26, cache: npm }
      - run: npm ci
      - run: deploy/check-package.sh pack
      - run: deploy/check-package.sh git

  deploy:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - run: docker build -t a2a-debugger .
      - run: deploy/check-demo.sh docker run --rm --read-only --cap-drop ALL --network host a2a-debugger
      - run: >-
          "$CONDA/bin/conda" create -y -p "$RUNNER_TEMP/kube" --override-channels -c conda-forge
          kubernetes-server kubernetes-client etcd docker-compose
      - run: PATH="$RUNNER_TEMP/kube/bin:$PATH" deploy/check-cluster.sh
