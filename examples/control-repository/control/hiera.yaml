version: 5
defaults:
  datadir: data
  data_hash: yaml_data
hierarchy:
  - name: Release of the operating system
    path: os/%{facts.os.name}-%{facts.os.release.major}.yaml
  - name: Common
    path: common.yaml
