package tf

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
)

// ClaimAttribute holds the claim: a random token that a create stores on the object and in state, so that a state can
// tell when another create has taken its object over. Private state would not do, since Terraform drops that of a tainted
// resource that it replaces.
func ClaimAttribute() schema.StringAttribute {
	return FixedString("The random token that this resource's create left on the object. Destroy leaves alone an object that a later create has claimed.")
}

const claimAdvice = "Check that no two resources share the name, and no two states the owner. To claim it back, remove it from state and import it."

// CheckClaim warns if the claim found on an object is not the state's own. It returns the claim to keep in state:
// the state's own, or the object's if the state has none, as after an import.
func CheckClaim(diags *diag.Diagnostics, kind, name, own, found string) string {
	if own != "" && found != "" && own != found {
		diags.AddWarning("Another create has taken over the "+kind, fmt.Sprintf(
			"A later create with the same name and owner has claimed %s %q, so this state can neither change nor destroy it. "+
				claimAdvice, kind, name))
	}
	return cmp.Or(own, found)
}
