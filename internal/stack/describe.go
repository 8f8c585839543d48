package stack

import (
	"fmt"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

const mostListed = 20

func describeResource(resource heat.StackResource) string {
	if resource.Parent != "" {
		return fmt.Sprintf("%s in %s (%s)", resource.Name, resource.Parent, resource.Type)
	}
	return fmt.Sprintf("%s (%s)", resource.Name, resource.Type)
}

// List indents items, one to a line, and cuts a long list short.
func List(items []string) string {
	text := "  " + strings.Join(items[:min(len(items), mostListed)], "\n  ")
	if len(items) > mostListed {
		text += fmt.Sprintf("\n  and %d more", len(items)-mostListed)
	}
	return text
}
