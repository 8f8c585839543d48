name: Reconcile

on:
  push:
    branches: [main]
  schedule:
    - cron: "*/15 * * * *"
  workflow_dispatch:

permissions:
  contents: read

# One job runs and at most one waits. The state lock, not this, is what keeps two applies apart.
concurrency:
  group: reconcile
  cancel-in-progress: false

jobs:
  reconcile:
    # The runner needs Terraform, this provider, and a route to the cloud and to PostgreSQL.
    runs-on: [self-hosted, apply]
    # Keep the secrets below in this environment, and limit it to the branch main, so that no pull request can read them.
    environment: production
    timeout-minutes: 120
    env:
      PG_CONN_STR: ${{ secrets.PG_CONN_STR }}
      OS_AUTH_URL: ${{ vars.OS_AUTH_URL }}
      OS_APPLICATION_CREDENTIAL_ID: ${{ vars.OS_APPLICATION_CREDENTIAL_ID }}
      OS_APPLICATION_CREDENTIAL_SECRET: ${{ secrets.OS_APPLICATION_CREDENTIAL_SECRET }}
      # `heatctl history` shows this beside each run.
      HEAT_REASON: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
    steps:
      - uses: actions/checkout@v4
      - run: ./reconcile.sh once
