package provider

func fleetCatalog() catalog {
	return catalog{}
}
