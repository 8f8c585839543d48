# Results for a mocked heat provider that have the form of real ones, where a made-up word will not do.

mock_resource "heat_node" {
  defaults = {
    user_data    = "#!/bin/sh\n# the node's boot script\n"
    agent_config = "{}"
  }
}

mock_data "heat_agent" {
  defaults = {
    boot_script = "#!/bin/sh\n# the agent's boot script\n"
  }
}

mock_resource "heat_cloud_config" {
  defaults = {
    rendered = "#cloud-config\n{}\n"
  }
}

mock_resource "heat_multipart_mime" {
  defaults = {
    rendered             = "#cloud-config\n{}\n"
    rendered_gzip_base64 = "H4sIAAAAAAAAA1NOzskvTdFNzs9Ly0znqq7lAgCxauNlEQAAAA=="
  }
}

mock_resource "heat_software_deployment" {
  defaults = {
    status = "COMPLETE"
  }
}

mock_data "heat_template" {
  defaults = {
    template    = "{\"heat_template_version\":\"2018-08-31\"}"
    environment = ""
  }
}

mock_resource "heat_stack" {
  defaults = {
    status  = "CREATE_COMPLETE"
    outputs = {}
  }
}

mock_data "heat_stack" {
  defaults = {
    status  = "CREATE_COMPLETE"
    outputs = {}
  }
}
