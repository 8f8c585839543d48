package yaml11

import (
	"fmt"
	"strings"
	"testing"
)

func manyLines(count int, colon string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "k%d: {get_attr%s[a,b]}\n", i, colon)
	}
	return text.String()
}

func TestAnyNumberOfLinesIsMended(t *testing.T) {
	const count = 5000
	root, fault := Parse(manyLines(count, ":")+"last: a:[b]\n", PureOrC)
	if fault != nil {
		t.Fatalf("%+v", fault)
	}
	var got map[string]any
	if err := root.Decode(&got); err != nil || len(got) != count+1 || got["last"] != "a:[b]" {
		t.Fatalf("%d keys, the last %v: %v", len(got), got["last"], err)
	}
	for i := range count {
		if line := fmt.Sprint(got[fmt.Sprint("k", i)]); line != "map[get_attr:[a b]]" {
			t.Fatalf("line %d is %s", i+1, line)
		}
	}
	if _, fault := Parse(manyLines(count, ":")+"a: b: c\n", PureOrC); fault == nil || fault.Line != count+1 {
		t.Errorf("a fault below them: got %+v", fault)
	}
}

// The baseline has a space after each colon, so it needs no mending.
func BenchmarkParse(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		for _, c := range []struct{ name, colon string }{{"baseline", ": "}, {"mended", ":"}} {
			text := manyLines(count, c.colon)
			b.Run(fmt.Sprintf("%s/%d", c.name, count), func(b *testing.B) {
				for b.Loop() {
					if _, fault := Parse(text, PureOrC); fault != nil {
						b.Fatalf("%+v", fault)
					}
				}
			})
		}
	}
}
