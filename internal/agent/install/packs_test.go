//go:build linux

package install

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// packedRun ships a file for each text, four to a pack. It also returns the content of each pack.
func (m *machine) packedRun(texts []string) (run Run, bodies []string) {
	var entries []wire.FileEntry
	for i, text := range texts {
		entries = append(entries, m.file(fmt.Sprintf("/app/%03d", i), text))
	}
	run = m.newRun("site", wire.ActionUpdate, entries...)
	address := func(digest string) string { return m.server.URL + "/" + digest + "?temp_url_sig=x" }
	extras := run.Config.Extras()
	downloads := wire.PackedDownloads{Single: wire.Downloads{extras.Files: address(extras.Files)}}
	for row := range slices.Chunk(texts, 4) {
		body := strings.Join(row, "")
		pack := wire.Pack{URL: address(m.put(body))}
		for _, text := range row {
			pack.Contents = append(pack.Contents, m.put(text))
		}
		bodies = append(bodies, body)
		downloads.Packs = append(downloads.Packs, pack)
	}
	extras.PackedFiles = true
	run.Config.Options = map[string]json.RawMessage{wire.OptionExtras: wire.Encode(extras)}
	run.Config.Delivery.FilesURL = address(m.put(string(wire.Encode(downloads))))
	return run, bodies
}

func numberedTexts(count int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprint("text ", i))
	}
	return texts
}

func (m *machine) expectTexts(texts []string) {
	m.Helper()
	for i, want := range texts {
		got, err := os.ReadFile(m.path(fmt.Sprintf("/app/%03d", i)))
		if err != nil || string(got) != want {
			m.Fatalf("file %d has %q (%v), want %q", i, got, err, want)
		}
	}
}

func TestAChangeFetchesOnlyItsPack(t *testing.T) {
	m, texts := newMachine(t), numberedTexts(4*3*packsInMemory)
	run, bodies := m.packedRun(texts)
	m.must(m.run(run, nil))
	m.expectTexts(texts)
	count := func() (total int) {
		for _, body := range bodies {
			total += m.downloads(body)
		}
		return total
	}
	// A writer that falls far behind the others may have to fetch its pack again.
	if got := count(); got > len(bodies)*3/2 {
		t.Errorf("%d packs took %d downloads", len(bodies), got)
	}

	texts[50] = "changed"
	run, bodies = m.packedRun(texts)
	before := count()
	m.must(m.run(run, nil))
	m.expectTexts(texts)
	if got := count() - before; got != 1 {
		t.Errorf("one change took %d downloads", got)
	}
}

func TestADamagedPackInstallsNothing(t *testing.T) {
	for _, damage := range []func(string) string{strings.ToUpper, func(body string) string { return body[:3] }} {
		m, texts := newMachine(t), numberedTexts(8)
		run, bodies := m.packedRun(texts)
		damaged := m.put(bodies[1])
		m.intercept = func(w http.ResponseWriter, name string, _ int) bool {
			if name == damaged {
				_, _ = w.Write([]byte(damage(bodies[1])))
			}
			return name == damaged
		}
		m.fails(m.run(run, nil), "/app/00", "right digest")
		if _, err := os.Stat(m.path("/app/000")); !os.IsNotExist(err) {
			t.Fatalf("a file of the sound pack is there: %v", err)
		}
	}
}

func TestPacksThatDoNotFitTheManifestAreRefused(t *testing.T) {
	entries := []wire.FileEntry{{Kind: wire.KindFile, SHA256: "a", Size: wire.MaxPackBytes}, {Kind: wire.KindFile, SHA256: "b", Size: 1}}
	for want, contents := range map[string][]string{"which no file has": {"b", "c"}, "the limit is": {"a", "b"}} {
		err := new(packs).arrange([]wire.Pack{{Contents: contents}}, entries)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", contents, err, want)
		}
	}
}
