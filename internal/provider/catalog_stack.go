package provider

func stackCatalog() catalog {
	return catalog{}
}
