package provider

func policyCatalog() catalog {
	return catalog{}
}
