package provider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// privateKey holds a resource's private state: one JSON object, to which fields are only ever added.
// Its format version is the version of the resource's schema.
const privateKey = "heat"

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// readPrivate returns the zero value if nothing was stored.
func readPrivate[T any](ctx context.Context, private privateState, diags *diag.Diagnostics) (value T) {
	data, problems := private.GetKey(ctx, privateKey)
	if diags.Append(problems...); len(data) > 0 {
		failed(diags, "Cannot read the resource's private state", json.Unmarshal(data, &value))
	}
	return value
}

func writePrivate[T any](ctx context.Context, private privateState, value T, diags *diag.Diagnostics) {
	data, err := json.Marshal(value)
	if !failed(diags, "Cannot write the resource's private state", err) {
		diags.Append(private.SetKey(ctx, privateKey, data)...)
	}
}
