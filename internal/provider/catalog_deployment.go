package provider

func deploymentCatalog() catalog {
	return catalog{}
}
