package deployment

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
)

// maxSecretFiles bounds the reads, which go one after another.
const maxSecretFiles = 16

var secretsFromPath = path.Root("secret_inputs_from")

func secretsFromAttribute() schema.Attribute {
	return schema.MapNestedAttribute{
		Optional: true, Validators: []validator.Map{mapvalidator.SizeAtMost(maxSecretFiles), mapvalidator.NoNullValues()},
		MarkdownDescription: fmt.Sprintf("Up to %d secret inputs, by name, whose values are files on other nodes. ", maxSecretFiles) +
			"A file is read once in an apply, and only when a run is due; a plan needs neither its machine nor the right to write. " +
			"They share `secret_inputs_wo_version` and the pinned key, so a change here alone starts no run. See [Passing secrets](../guides/secrets-between-servers.md).",
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"server_id": schema.StringAttribute{
				Required: true, Validators: []validator.String{serverIDValidator()},
				MarkdownDescription: "The id of the `heat_node` that has the file. Take it from the deployment that writes the file, so that this one waits for it.",
			},
			"path": schema.StringAttribute{
				Required: true, Validators: []validator.String{tf.CheckedBy("an absolute path", oneoff.CheckPath)},
				MarkdownDescription: fmt.Sprintf("The absolute path of a regular file. Its text, which must be UTF-8, is the value, with any final newline. Together the files may take %d KiB.", deployment.MaxSecretFileBytes>>10),
			},
		}},
	}
}

// addSecretsFrom also gives the spec's secrets each name with no value yet, so that every check of names sees it.
func (a runArguments) addSecretsFrom(spec *deployment.Spec, diags *diag.Diagnostics) {
	files := a.SecretsFrom.Elements()
	if len(files) == 0 {
		return
	}
	spec.Secrets = maps.Collect(maps.All(spec.Secrets))
	spec.SecretsFrom = map[string]deployment.SecretFile{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := softwareconfig.CheckValueName(name); err != nil {
			tf.Invalid(diags, secretsFromPath, fmt.Errorf("has the entry %q, but %w", name, err))
		}
		if _, twice := spec.Secrets[name]; twice {
			tf.Invalid(diags, secretsFromPath, fmt.Errorf("and secret_inputs_wo both give the input %q", name))
		}
		fields, _ := tf.Fields(files[name])
		serverID, _ := fields["server_id"].(types.String)
		filePath, _ := fields["path"].(types.String)
		spec.Secrets[name] = nil
		spec.SecretsFrom[name] = deployment.SecretFile{ServerID: serverID.ValueString(), Path: filePath.ValueString()}
	}
}

// secretPath returns the argument that gives a secret input.
func secretPath(spec deployment.Spec, name string) path.Path {
	if _, fromFile := spec.SecretsFrom[name]; fromFile {
		return secretsFromPath
	}
	return path.Root("secret_inputs_wo")
}
