package filestore

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// originalsPerPart is how many objects are tried before a part is uploaded after all.
const originalsPerPart = 4

// originals are objects, of any owner, that a part may be copied from. A wrong entry costs one request.
type originals struct {
	listing sync.Once
	mutex   sync.Mutex
	byPart  map[string][]string
}

// listOriginals looks once for each process. If it fails, the parts are uploaded.
func (s shared) listOriginals(ctx context.Context) {
	s.originals.listing.Do(func() {
		old, _ := s.list(ctx, oldContentPrefix)
		for _, digest := range old {
			s.originals.add(digest, oldObject(digest))
		}
		owned, _ := s.list(ctx, partPrefix)
		for _, name := range owned {
			_, part, _ := strings.Cut(name, ".")
			s.originals.add(part, partPrefix+name)
		}
	})
}

func (o *originals) add(part, object string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.byPart == nil {
		o.byPart = map[string][]string{}
	}
	objects := append(o.byPart[part], object)
	o.byPart[part] = objects[max(0, len(objects)-originalsPerPart):]
}

// pick returns the object that was added last, other than the one that is to be written.
func (o *originals) pick(part, target string) (object string, found bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, object := range slices.Backward(o.byPart[part]) {
		if object != target {
			return object, true
		}
	}
	return "", false
}

func (o *originals) drop(part, object string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.byPart[part] = slices.DeleteFunc(o.byPart[part], func(other string) bool { return other == object })
}
