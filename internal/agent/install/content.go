//go:build linux

package install

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const parallelDownloads = 4

// output is a new file that is to get an item's content.
type output struct {
	item *item
	path string
	// nearby is a file that may have the content already.
	nearby string
	// finish is called while the file is still open.
	finish func(*os.File) error
}

// write makes the files. Those with one digest are made in turn, so that all but the first are copies.
func (f *fetcher) write(ctx context.Context, outputs []output) error {
	alike := map[string][]output{}
	var digests []string // in order, as that is how packs hold them
	for _, next := range outputs {
		if alike[next.item.SHA256] == nil {
			digests = append(digests, next.item.SHA256)
		}
		alike[next.item.SHA256] = append(alike[next.item.SHA256], next)
	}
	group, stop := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for _, digest := range digests {
		if stop.Err() != nil {
			break
		}
		group.Go(func() error {
			source := f.local[digest]
			for _, next := range alike[digest] {
				if err := f.writeOne(stop, next, source); err != nil {
					return failure("installing", next.item.Path, err)
				}
				source = next.path
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for digest, outputs := range alike {
		f.local[digest] = outputs[0].path
	}
	return ctx.Err()
}

func (f *fetcher) writeOne(ctx context.Context, next output, source string) error {
	file, err := create(next.path)
	if err != nil {
		return err
	}
	restart := func() (io.Writer, error) {
		offset, err := file.Seek(0, io.SeekCurrent)
		if err != nil || offset == 0 {
			return file, err
		}
		_, err = file.Seek(0, io.SeekStart)
		return file, errors.Join(err, file.Truncate(0))
	}
	err = f.fill(ctx, next.item, []string{source, next.nearby}, restart)
	if err == nil {
		err = next.finish(file)
	}
	return errors.Join(err, file.Close())
}

// fill writes an item's content, from one of some files on the machine if that has it.
func (f *fetcher) fill(ctx context.Context, wanted *item, sources []string, restart func() (io.Writer, error)) error {
	if wanted.isFromInputs() {
		out, err := restart()
		if err == nil {
			_, err = out.Write(wanted.content)
		}
		return err
	}
	return f.fetchContent(ctx, wanted.FileEntry, sources, restart)
}

func (f *fetcher) fetchContent(ctx context.Context, wanted wire.FileEntry, sources []string, restart func() (io.Writer, error)) error {
	if wanted.Size == 0 {
		return nil
	}
	for _, source := range sources {
		copied := copyIfSame(ctx, source, wanted, restart)
		if copied {
			return nil
		}
	}
	return f.download(ctx, wanted.SHA256, wanted.Size, restart)
}

// copyIfSame reports whether it has copied the item's content from a file on the machine.
func copyIfSame(ctx context.Context, source string, wanted wire.FileEntry, restart func() (io.Writer, error)) bool {
	if source == "" {
		return false
	}
	in, found, err := openRegular(source)
	if err != nil {
		return false
	}
	defer func() { _ = in.Close() }()
	out, err := restart()
	if err != nil || found.Size != wanted.Size {
		return false
	}
	sum := sha256.New()
	err = copyUpTo(ctx, io.MultiWriter(out, sum), in, wanted.Size)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == wanted.SHA256
}
