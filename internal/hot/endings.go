package hot

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// Endings identifies the text at the end of each of a stack's templates. The OpenStack CLI and SDK strip a template
// before they parse it, so a block scalar there loses its last newline. Giving that back would change a property,
// and so may replace a server. Each entry is a digest of the text and its place. They are stored, and must never change.
type Endings []string

// EndingsOf takes templates as Heat holds them, which keeps the order of their keys.
func EndingsOf(template string, files map[string]string) Endings {
	endings := Endings{}
	for _, text := range append(slices.Collect(maps.Values(files)), template) {
		last, place := asTemplate(text), ""
		for last != nil && len(last.Keys)+len(last.Items) > 0 {
			if last.Kind == yaml11.Map {
				key := last.Keys[len(last.Keys)-1]
				last, place = last.Fields[key], below(place, key)
			} else {
				last, place = last.Items[len(last.Items)-1], below(place, "")
			}
		}
		if text, ok := last.AsString(); ok && text == stripEnd(text) {
			endings = append(endings, endingDigest(place, text))
		}
	}
	slices.Sort(endings)
	return slices.Compact(endings)
}

// below extends a place by a key, or by "" for an item of a list.
func below(place, key string) string { return place + strconv.Quote(key) }

func stripEnd(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }

func endingDigest(place, text string) string {
	digest := sha256.Sum256([]byte(place + "\n" + text))
	return hex.EncodeToString(digest[:8])
}

// lost reports whether have is want without the white space at its end, at a place that e lists.
func (e Endings) lost(place, want, have string) bool {
	return stripEnd(want) == have && slices.Contains(e, endingDigest(place, have))
}
