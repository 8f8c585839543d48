package tf

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// privateKey holds a resource's private state: one JSON object, to which fields are only ever added.
// Its format version is the version of the resource's schema.
const privateKey = "heat"

// PrivateState is the Private field of the framework's requests and responses, whose own type is not exported.
type PrivateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// ReadPrivate decodes a resource's private state. It returns the zero value if nothing was stored.
func ReadPrivate[T any](ctx context.Context, private PrivateState, diags *diag.Diagnostics) (value T) {
	data, problems := private.GetKey(ctx, privateKey)
	diags.Append(problems...)
	if len(data) > 0 {
		Failed(diags, "Cannot read the resource's private state", json.Unmarshal(data, &value))
	}
	return value
}

// WritePrivate replaces a resource's private state.
func WritePrivate[T any](ctx context.Context, private PrivateState, value T, diags *diag.Diagnostics) {
	data, err := json.Marshal(value)
	if !Failed(diags, "Cannot write the resource's private state", err) {
		diags.Append(private.SetKey(ctx, privateKey, data)...)
	}
}
