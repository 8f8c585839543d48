output "user_data" {
  description = "What to boot the server from."
  value       = heat_multipart_mime.web.rendered
  sensitive   = true
}

output "page" {
  description = "The page, as the deployment found it on the server."
  value       = heat_software_deployment.check.outputs.page
}
