mock_provider "heat" {
  source = "./mocks"
}

variables {
  servers = ["web-1", "web-2", "web-3"]
  release = "1.1"
}

override_resource {
  target = heat_software_deployment_group.site
  values = {
    outputs = { web-1 = { serving = "1.1" }, web-2 = { serving = "1.0" }, web-3 = { serving = "1.1" } }
  }
}

run "release" {
  assert {
    condition     = heat_software_deployment_group.site.batch_size == 2
    error_message = "A release must take two batches."
  }

  assert {
    condition     = join(" ", output.behind) == "web-2"
    error_message = "Only web-2 serves another release."
  }
}
