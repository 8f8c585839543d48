package tf

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
)

// ClaimAttribute is an attribute because Terraform drops the private state of a tainted resource that it replaces.
func ClaimAttribute() schema.StringAttribute {
	return FixedString("The mark that this resource's create left on the object. Destroy leaves alone an object that a later create has claimed.")
}

const claimAdvice = "Check that no two resources share the name, and no two states the owner. To claim it back, remove it from state and import it."

// CheckClaim returns the claim that a refresh leaves in state: its own, or after an import the object's.
func CheckClaim(diags *diag.Diagnostics, kind, name, own, found string) string {
	if own != "" && found != "" && own != found {
		diags.AddWarning("Another create has taken over the "+kind, fmt.Sprintf(
			"A later create with the same name and owner has claimed %s %q, so this state can neither change nor destroy it. "+
				claimAdvice, kind, name))
	}
	return cmp.Or(own, found)
}
