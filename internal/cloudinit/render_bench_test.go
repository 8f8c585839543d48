package cloudinit

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// BenchmarkRender checks, renders and compresses bundles up to ten times Nova's limit. Growth is linear if
// ns/B and alloc/B stay level, with the 1x row as the baseline.
func BenchmarkRender(b *testing.B) {
	config := func(size int) string {
		return header + "runcmd:\n- " + strings.ReplaceAll(strings.TrimSpace(commands(size)), "\n", "\n- ")
	}
	for _, shape := range []struct {
		name  string
		parts func(size int) []Part
	}{
		{"three-parts", func(size int) []Part { return texts(config(size/3), config(size/3), script+commands(size/3)) }},
		{"many-parts", func(size int) (parts []Part) {
			for range size / 500 {
				parts = append(parts, Part{Content: config(250)})
			}
			return parts
		}},
	} {
		for _, times := range []int{1, 2, 5, 10} {
			b.Run(fmt.Sprintf("%s/%dx", shape.name, times), func(b *testing.B) {
				size := times * NovaLimit
				parts := shape.parts(size)
				b.ReportAllocs()
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				for b.Loop() {
					GzipBase64(mustRender(b, parts, Options{}).Text)
				}
				runtime.ReadMemStats(&after)
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/B")
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*size), "alloc/B")
			})
		}
	}
}
