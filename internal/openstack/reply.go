package openstack

import (
	"errors"
	"fmt"
	"io"
)

// watchedBody remembers a broken connection, which its reader may take for bad content.
type watchedBody struct {
	io.Reader
	fault error
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	n, err := b.Reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		b.fault = err
	}
	return n, err
}

func (s Service) readAsItArrives(body io.Reader, read func(io.Reader) error) error {
	watched := &watchedBody{Reader: body}
	switch err := read(watched); {
	case err == nil:
		return nil
	case watched.fault != nil:
		return &ConnectionError{s.Name, watched.fault}
	default:
		return fmt.Errorf("reading a reply of %s: %w", s.Name, err)
	}
}
