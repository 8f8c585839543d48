package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func readJSON(ctx context.Context, objects store.Objects, container, name string, into any) (found bool, err error) {
	object, err := objects.Get(ctx, container, name, maxRecordBytes)
	if err != nil {
		return false, store.IgnoreNotFound(err)
	}
	if json.Unmarshal(object.Body, into) != nil {
		return false, fmt.Errorf("the object %s/%s is damaged", container, name)
	}
	return true, nil
}

func writeJSON(ctx context.Context, objects store.Objects, container, name string, value any) error {
	body, err := wire.Marshal(value)
	if err == nil {
		err = objects.Put(ctx, container, name, body)
	}
	return err
}

// createJSON writes value unless the object exists, and then reads whichever value won into it.
func createJSON[T any](ctx context.Context, objects store.Objects, container, name string, value T) (winner T, err error) {
	body, err := wire.Marshal(value)
	if err != nil {
		return winner, err
	}
	err = objects.Create(ctx, container, name, body)
	if err != nil && !errors.Is(err, store.ErrExists) {
		return winner, err
	}
	found, err := readJSON(ctx, objects, container, name, &winner)
	if !found {
		return winner, cmp.Or(err, fmt.Errorf("the object %s/%s was deleted while it was being made", container, name))
	}
	return winner, nil
}
