data "heat_node" "web" {
  name = "web-1"
}

check "web_reports" {
  assert {
    condition     = try(timecmp(timeadd(data.heat_node.web.last_report, "15m"), plantimestamp()) > 0, false)
    error_message = "web-1 has not reported for 15 minutes."
  }
}

output "agent_version" {
  value = data.heat_node.web.agent_version
}
