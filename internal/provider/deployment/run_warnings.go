package deployment

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"golang.org/x/text/unicode/norm"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// The texts here go into warnings of both deployments and groups. Each is empty if there is nothing to say.

// changedOutputs names the outputs whose text Terraform does not keep as the script wrote it.
// It passes over those that state has already, of which an earlier warning has told.
func changedOutputs(deployed *deployment.Deployment, inState map[string]string) string {
	if deployed == nil || deployed.Result == nil {
		return ""
	}
	var names []string
	for _, outputs := range []map[string]string{deployed.Result.Outputs, deployed.Result.SensitiveOutputs} {
		for name, value := range outputs {
			composedName, composed := norm.NFC.String(name), norm.NFC.String(value)
			changes := composedName != name || composed != value
			old, known := inState[composedName]
			if changes && (!known || old != composed) {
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

func allOutputs(plain, sensitive attr.Value) map[string]string {
	all := map[string]string{}
	for _, value := range []attr.Value{plain, sensitive} {
		outputs, _ := value.(types.Map)
		maps.Copy(all, tf.StringMap(outputs))
	}
	return all
}

// describeLeftovers names each of their groups once.
func describeLeftovers(leftovers []deployment.Leftover) string {
	var lines []string
	for _, leftover := range leftovers {
		lines = append(lines, fmt.Sprintf("The first rollout of the group %q never finished, so no state holds it. Its id is %s.", leftover.Name, leftover.GroupID))
	}
	if len(lines) == 0 {
		return ""
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n") + "\n\nWhat it left blocks nothing: a deployment that lists one of its files takes them over. " +
		"If that group is still wanted, apply it again. Otherwise import it by its id and destroy it."
}

// driftAdvice says how to repair drift that runs nothing by itself.
func (a runArguments) driftAdvice() string {
	if !slices.Contains(a.actions(), wire.ActionUpdate) {
		return "Only UPDATE repairs drift, and actions lacks it."
	}
	return "To run UPDATE all the same, change triggers."
}
