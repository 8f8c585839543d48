package provider

func cloudInitCatalog() catalog {
	return catalog{}
}
