package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func readJSON(ctx context.Context, client *swift.Client, container, name string, into any) (found bool, err error) {
	object, err := client.GetObject(ctx, container, name, maxRecordBytes, "")
	if err != nil {
		return false, openstack.IgnoreNotFound(err)
	}
	if json.Unmarshal(object.Body, into) != nil {
		return false, fmt.Errorf("the object %s/%s is damaged", container, name)
	}
	return true, nil
}

func writeJSON(ctx context.Context, client *swift.Client, container, name string, value any) error {
	body, err := wire.Marshal(value)
	if err == nil {
		err = client.PutObject(ctx, container, name, body, 0)
	}
	return err
}

// createJSON writes value unless the object exists, and then reads whichever value won into it.
func createJSON[T any](ctx context.Context, client *swift.Client, container, name string, value T) (winner T, err error) {
	body, err := wire.Marshal(value)
	if err != nil {
		return winner, err
	}
	if err := client.CreateObject(ctx, container, name, body); err != nil && !errors.Is(err, swift.ErrExists) {
		return winner, err
	}
	found, err := readJSON(ctx, client, container, name, &winner)
	if !found {
		return winner, cmp.Or(err, fmt.Errorf("the object %s/%s was deleted while it was being made", container, name))
	}
	return winner, nil
}
