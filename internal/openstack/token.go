package openstack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// token is what Keystone says about one.
type token struct {
	Methods []string
	User    struct {
		ID, Name string
		Domain   Ref
		// Federation is nil for a user who signed in at Keystone itself.
		Federation *struct{} `json:"OS-FEDERATION"`
	}
	Project *tokens.Project
	Roles   []tokens.Role
	Trust   Ref `json:"OS-TRUST:trust"`
	Catalog []tokens.CatalogEntry
}

// isFor reports whether the token has the scope that the settings ask for. Keystone ignores the case of names.
func (t token) isFor(s Settings) bool {
	matches := func(want Ref, id, name string) bool {
		want = want.preferID()
		return want == Ref{} || want.ID == id || want.ID == "" && strings.EqualFold(want.Name, name)
	}
	if s.Project == (Ref{}) {
		return s.trustID == "" || s.trustID == t.Trust.ID
	}
	return t.Project != nil && matches(s.Project, t.Project.ID, t.Project.Name) &&
		(s.Project.ID != "" || matches(cmp.Or(s.ProjectDomain, s.Domain, s.DefaultDomain), t.Project.Domain.ID, t.Project.Domain.Name))
}

func (t token) regionsOf(serviceType string) []string {
	var regions []string
	for _, entry := range t.Catalog {
		for _, endpoint := range entry.Endpoints {
			if entry.Type == serviceType {
				regions = append(regions, cmp.Or(endpoint.RegionID, endpoint.Region))
			}
		}
	}
	slices.Sort(regions)
	return slices.Compact(regions)
}

// firstRegion returns the first of the regions that has the service, or else the first of all.
func (t token) firstRegion(serviceType string, regions []string) string {
	listed := t.regionsOf(serviceType)
	return regions[max(0, slices.IndexFunc(regions, func(region string) bool { return slices.Contains(listed, region) }))]
}

// endpoint returns "" if the catalog has none that fits. The region "" stands for any.
func (t token) endpoint(serviceType string, filter endpointFilter) string {
	region := t.firstRegion(serviceType, filter.regions)
	for _, wanted := range filter.interfaces {
		for _, entry := range t.Catalog {
			for _, endpoint := range entry.Endpoints {
				inRegion := region == "" || region == endpoint.RegionID || region == endpoint.Region
				if entry.Type == serviceType && endpoint.Interface == wanted && inRegion {
					return strings.TrimRight(endpoint.URL, "/")
				}
			}
		}
	}
	return ""
}
