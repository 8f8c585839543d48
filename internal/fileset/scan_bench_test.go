//go:build unix

package fileset

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func BenchmarkScan(b *testing.B) {
	for _, count := range []int{2000, 19_000} {
		lines := make([]string, count)
		for i := range lines {
			lines[i] = fmt.Sprintf("d%d/f%d=%s", i%100, i, strings.Repeat("x", 4096))
		}
		root := makeTree(b, 0o022, lines...)
		b.Run(fmt.Sprint(count, " files"), func(b *testing.B) {
			for b.Loop() {
				hashed.Clear()
				_, err := scanJSON(b, root, `{"/a": {"source": "SRC"}}`)
				must(b, err)
			}
		})
		b.Run(fmt.Sprint(count, " files by sha256sum"), func(b *testing.B) {
			for b.Loop() {
				must(b, exec.Command("find", root, "-type", "f", "-exec", "sha256sum", "{}", "+").Run())
			}
		})
	}
}
