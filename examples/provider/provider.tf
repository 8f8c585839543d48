terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}

# With no arguments, OS_CLOUD or the other OS_* variables say where to sign in.
provider "heat" {
  cloud = "production"
  owner = "production/web"
}
