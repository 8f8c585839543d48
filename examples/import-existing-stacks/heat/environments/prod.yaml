resource_registry:
  Shop::Worker: ../lib/worker.yaml

parameter_defaults:
  memory: 4G
