name: Plan

on: pull_request

permissions:
  contents: read

jobs:
  plan:
    # A pull request can run any code here, so this must not be a runner that also applies.
    runs-on: [self-hosted, plan]
    # A fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    timeout-minutes: 30
    env:
      # A database user with SELECT alone, and a credential with the reader role alone.
      PG_CONN_STR: ${{ secrets.READER_PG_CONN_STR }}
      OS_AUTH_URL: ${{ vars.OS_AUTH_URL }}
      OS_APPLICATION_CREDENTIAL_ID: ${{ vars.READER_CREDENTIAL_ID }}
      OS_APPLICATION_CREDENTIAL_SECRET: ${{ secrets.READER_CREDENTIAL_SECRET }}
    steps:
      - uses: actions/checkout@v4
      - run: ./plan.sh
