package provider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/action"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// digestHider takes the digests of `content` out of a state of 0.3.0 as Terraform loads it, so that no plan prints them
// or shows their removal. A new schema version would do that too, but `terraform show` then refuses the old state.
type digestHider struct{ action.Server }

func (s digestHider) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	if req.RawState != nil {
		req.RawState.JSON = hideDigests(req.RawState.JSON)
	}
	return s.Server.UpgradeResourceState(ctx, req)
}

// hideDigests returns any other state as it is. The framework reports one that is damaged.
func hideDigests(state []byte) []byte {
	var attributes map[string]json.RawMessage
	if err := json.Unmarshal(state, &attributes); err != nil {
		return state
	}
	var digest string
	err := json.Unmarshal(attributes["files_sha256"], &digest)
	if err != nil || digest == "" || attributes["sensitive_files_sha256"] != nil {
		return state
	}
	printable := printableInState(attributes, digest)
	attributes["sensitive_files_sha256"] = wire.Encode(digest)
	attributes["file_digests"] = wire.Encode(printable.Files)
	attributes["files_sha256"] = wire.Encode(tf.OptionalString(printable.Manifest).ValueStringPointer())
	return wire.Encode(attributes)
}

// printableInState returns nothing for a resource with no `files` of its own, as those may have had any content.
func printableInState(attributes map[string]json.RawMessage, digest string) fileset.Printable {
	var files struct{ Value json.RawMessage } // a dynamic value is stored beside its type
	if err := json.Unmarshal(attributes["files"], &files); err != nil {
		return fileset.Printable{}
	}
	value, _ := jsonvalue.Decode(files.Value)
	entries, _ := value.(map[string]any)
	specs, err := fileset.Parse(entries)
	if err != nil || len(specs) == 0 {
		return fileset.Printable{}
	}
	var digests map[string]string
	if err := json.Unmarshal(attributes["file_digests"], &digests); err != nil {
		return fileset.Printable{}
	}
	return fileset.PrintableOf(specs, digests, digest)
}
