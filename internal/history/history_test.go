package history

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const day = 24 * time.Hour

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plainStore expires nothing, and counts its listings and reads.
type plainStore struct {
	*memstore.Store
	listings, reads atomic.Int32
}

func (s *plainStore) PutTemporary(ctx context.Context, container, name string, body []byte, _ time.Duration) error {
	return s.Put(ctx, container, name, body)
}

func (s *plainStore) List(ctx context.Context, container, prefix string) ([]string, error) {
	s.listings.Add(1)
	return s.Store.List(ctx, container, prefix)
}

func (s *plainStore) Get(ctx context.Context, container, name string, limit int64) (store.Object, error) {
	s.reads.Add(1)
	return s.Store.Get(ctx, container, name, limit)
}

func newLog(t *testing.T, objects store.Store, container string) Log {
	_, _, err := objects.MakeContainer(t.Context(), container)
	must(t, err)
	return Log{objects, container}
}

func idAt(made time.Time) string {
	millis := made.UnixMilli()
	return fmt.Sprintf("%08x-%04x-7000-8000-000000000001", millis>>16, millis&0xffff)
}

func begin(t *testing.T, log Log, name string) Entry {
	entry := Entry{RunID: idAt(time.Now()), Time: time.Now(), Subject: Read(name)}
	must(t, log.Begin(t.Context(), entry))
	return entry
}

func names(found []Found) (text string) {
	for _, entry := range found {
		text += fmt.Sprint(entry.Log, entry.Name, " ")
	}
	return text
}

func TestEntriesGoAfterNinetyDaysOnAStoreThatExpiresNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects := &plainStore{Store: memstore.New()}
		log := newLog(t, objects, "node")
		stored := map[string]Entry{"old": begin(t, log, "old")}
		expect := func(listings int32, kept string) {
			t.Helper()
			must(t, log.Prune(t.Context()))
			var left []string
			for _, name := range []string{"old", "backdated", "new"} {
				has, _ := store.Has(t.Context(), objects, "node", Prefix+stored[name].RunID)
				if has {
					left = append(left, name)
				}
			}
			if objects.listings.Load() != listings || strings.Join(left, " ") != kept {
				t.Fatalf("%d listings have left %q, want %d and %q", objects.listings.Load(), left, listings, kept)
			}
		}
		time.Sleep(89 * day)
		stored["new"] = begin(t, log, "new")
		stored["backdated"] = Entry{RunID: idAt(time.Now().Add(-200 * day))} // by a computer with a wrong date
		must(t, log.Begin(t.Context(), stored["backdated"]))
		expect(0, "old backdated new")
		time.Sleep(2 * day)
		expect(1, "backdated new")
		time.Sleep(23 * time.Hour)
		expect(1, "backdated new")

		time.Sleep(90 * day)
		found, _, err := Latest(t.Context(), []Log{log}, 1000*day, 0)
		if err != nil || len(found) > 0 {
			t.Errorf("entries that are still to be removed are shown: %s (%v)", names(found), err)
		}
		expect(3, "")
	})
}

func TestAStoreThatCanExpiresAnIdleNodesEntries(t *testing.T) {
	objects := memstore.New()
	entry := begin(t, newLog(t, objects, "node"), "a")
	for _, step := range []struct {
		wait time.Duration
		kept bool
	}{{89 * day, true}, {2 * day, false}} {
		objects.Advance(step.wait)
		has, err := store.Has(t.Context(), objects, "node", Prefix+entry.RunID)
		if err != nil || has != step.kept {
			t.Errorf("after %s more the entry is there: %t (%v)", step.wait, has, err)
		}
	}
}

func TestLatestReadsOnlyWhatItShows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects := &plainStore{Store: memstore.New()}
		logs := []Log{newLog(t, objects, "a"), newLog(t, objects, "b"), {objects, "gone"}}
		for i, name := range strings.Fields("a b c d e") {
			begin(t, logs[i%2], name)
			time.Sleep(time.Hour)
		}
		found, leftOut, err := Latest(t.Context(), logs, Kept, 2)
		if err != nil || names(found) != "1d 0e " || leftOut != 3 || objects.reads.Load() != 2 {
			t.Errorf("got %q and %d more with %d reads (%v)", names(found), leftOut, objects.reads.Load(), err)
		}
		found, leftOut, err = Latest(t.Context(), logs, 3*time.Hour+time.Minute, 0)
		if err != nil || names(found) != "0c 1d 0e " || leftOut != 0 {
			t.Errorf("the last three hours have %q and %d more (%v)", names(found), leftOut, err)
		}
	})
}

func TestStoredFormats(t *testing.T) {
	const runID = "019b76da-a800-7000-8000-000000000001"
	sample, err := os.ReadFile("testdata/format-1.json")
	must(t, err)
	log := newLog(t, memstore.New(), "node")
	read := func(body string) string {
		must(t, log.Store.Put(t.Context(), "node", Prefix+runID, []byte(body)))
		must(t, log.Complete(t.Context(), runID, Ending{Succeeded, new(0)}, time.Now()))
		entry, _, err := log.read(t.Context(), runID)
		must(t, err)
		return string(wire.Encode(entry))
	}
	if got := read(string(sample)); got != strings.TrimSpace(string(sample)) {
		t.Errorf("an entry with a machine's answer became %s", got)
	}
	newer := strings.Replace(string(sample), `"format":1`, `"format":2`, 1)
	for _, body := range []string{newer, "{", strings.Repeat(" ", maxEntryBytes+1)} {
		if got := read(body); !strings.Contains(got, `"kind":"unreadable"`) || !strings.Contains(got, "2026-01-01T00:00:00Z") {
			t.Errorf("%.20q is read as %s", body, got)
		}
	}
}

func TestTheLongestEntryCanBeRead(t *testing.T) {
	log := newLog(t, memstore.New(), "node")
	entry := Entry{RunID: idAt(time.Now()), Time: time.Now(), Subject: Read(strings.Repeat("\x01", 1<<20)), Reason: strings.Repeat("\x01", MaxReasonLength)}
	must(t, log.Begin(t.Context(), entry))
	read, _, err := log.read(t.Context(), entry.RunID)
	if err != nil || read.Reason != entry.Reason || len(read.Name) != maxNameBytes {
		t.Errorf("it comes back as %s (%v)", read.Kind, err)
	}
}

func TestACommandKeepsOnlyItsProgram(t *testing.T) {
	for given, want := range map[string]string{
		"/usr/bin/mysql": "/usr/bin/mysql", " mysql -phunter2": "mysql", "PASSWORD=hunter2": "", "A=hunter2 mysql": "", "login<<<hunter2": "login", "": "",
	} {
		if got := Command(given); got.Name != want || got.HasCode() {
			t.Errorf("Command(%q) = %+v", given, got)
		}
	}
}

func TestADigestDependsOnTheKeyAndTheTextAlone(t *testing.T) {
	script := wire.Config{Group: "script", Config: wire.Quote("true")}
	withValues, edited := script, script
	withValues.Inputs = []wire.Input{wire.TextInput("password", "hunter2")}
	edited.Config = wire.Quote("false")
	digest := Digest("key", script)
	if Digest("key", withValues) != digest || Digest("key", edited) == digest || Digest("other", script) == digest {
		t.Error("it follows an input, or misses the text or the key")
	}
}

func TestReason(t *testing.T) {
	longest := strings.Repeat("é", MaxReasonLength)
	for _, c := range []struct{ given, variable, want, failure string }{
		{given: "flag", variable: longest + "!", want: "flag"},
		{variable: longest, want: longest},
		{given: longest + "!", failure: "the reason has 1001 characters, and the limit is 1000"},
		{variable: "\xff", failure: "HEAT_REASON is not UTF-8 text"},
	} {
		t.Setenv(ReasonVariable, c.variable)
		got, err := Reason(c.given)
		if got != c.want || fmt.Sprint(err) != cmp.Or(c.failure, "<nil>") {
			t.Errorf("Reason(%.10q) = %.10q, %v", c.given, got, err)
		}
	}
}

func TestTheDigestOfACommandOrReadIsOfItsNameAlone(t *testing.T) {
	none, some := wire.Config{}, wire.Config{Config: wire.Quote("hunter2")}
	mysql := Command("mysql").Digest("key", none)
	if Command("mysql -phunter2").Digest("key", some) != mysql || Command("psql").Digest("key", none) == mysql {
		t.Error("a command's digest is not that of its program")
	}
	if Read("/a").Digest("key", none) == Read("/b").Digest("key", none) {
		t.Error("two paths have one digest")
	}
}
