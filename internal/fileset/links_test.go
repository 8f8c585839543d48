//go:build unix

package fileset

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The judge is os.Root, which follows links on the real disk and refuses to leave its directory.
func TestATreeIsShippedExactlyIfEveryLinkStaysInside(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 2))
	places, steps := []string{"a", "b", "d/a", "d/b", "d/d/a"}, []string{"..", "..", ".", "d", "d", "a", "b"}
	root := makeTree(t, 0o022, "d/d/")
	judge, err := os.OpenRoot(root)
	must(t, err)
	defer judge.Close()
	kept, refused := 0, 0
	for range 3000 {
		links := map[string]string{}
		for range 1 + random.IntN(3) {
			target := make([]string, 1+random.IntN(3))
			for i := range target {
				target[i] = steps[random.IntN(len(steps))]
			}
			links[places[random.IntN(len(places))]] = strings.Join(target, "/")
		}
		for name, target := range links {
			must(t, os.Symlink(target, filepath.Join(root, name)))
		}
		bad, dangling := false, false
		for name := range links {
			_, err := judge.Stat(name)
			dangling = dangling || errors.Is(err, fs.ErrNotExist)
			bad = bad || err != nil && !errors.Is(err, fs.ErrNotExist)
		}
		_, err := scanJSON(t, root, `{"`+[]string{"/opt/x", "x", "."}[random.IntN(3)]+`": {"source": "SRC"}}`)
		switch {
		case bad && err == nil, !bad && !dangling && err != nil: // a link to nothing may be judged either way
			t.Fatalf("%v: bad is %t, but the scan says %v", links, bad, err)
		case bad:
			refused++
		case err == nil:
			kept++
		}
		for name := range links {
			must(t, os.Remove(filepath.Join(root, name)))
		}
	}
	if kept < 500 || refused < 500 {
		t.Errorf("%d trees were kept, and %d refused", kept, refused)
	}
}
