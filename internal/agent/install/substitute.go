//go:build linux

package install

import (
	"bytes"
	"context"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// isFromInputs reports a file whose content is made on the machine, and so has no digest in the manifest.
func (i *item) isFromInputs() bool { return i.Input != "" || len(i.Substitute) > 0 }

// fillIn makes the item's content from the values of inputs.
func (i *item) fillIn(ctx context.Context, values map[string]string, from *fetcher) (err error) {
	if i.Input != "" {
		i.content = []byte(values[i.Input])
	} else {
		var template bytes.Buffer
		if err := from.fetchContent(ctx, i.FileEntry, []string{from.local[i.SHA256]}, emptying(&template)); err != nil {
			return err
		}
		i.template = template.Bytes()
		byPlaceholder := map[string]string{}
		for placeholder, input := range i.Substitute {
			byPlaceholder[placeholder] = values[input]
		}
		i.content, err = wire.Substitute(i.template, byPlaceholder)
		if err != nil {
			return fmt.Errorf("it %w", err)
		}
	}
	i.SHA256, i.Size = "", int64(len(i.content))
	return nil
}
