package deployment

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// The texts here go into warnings of both deployments and groups. Each is empty if there is nothing to say.

// changedOutputs names the outputs whose text Terraform does not keep as the script wrote it.
func changedOutputs(deployed *deployment.Deployment) string {
	if deployed == nil || deployed.Result == nil {
		return ""
	}
	var names []string
	for _, outputs := range []map[string]string{deployed.Result.Outputs, deployed.Result.SensitiveOutputs} {
		for name, value := range outputs {
			if !norm.NFC.IsNormalString(name) || !norm.NFC.IsNormalString(value) {
				names = append(names, strconv.Quote(name))
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	return fmt.Sprintf("These outputs do not have the bytes that the run wrote: %s.\n"+
		"Terraform puts all text in Unicode's composed form (NFC). To keep the exact bytes, write the output as base64.", strings.Join(names, ", "))
}

// driftAdvice says how to repair drift that runs nothing by itself.
func (a runArguments) driftAdvice() string {
	if !slices.Contains(a.actions(), wire.ActionUpdate) {
		return "Only UPDATE repairs drift, and actions lacks it."
	}
	return "To run UPDATE all the same, change triggers."
}
