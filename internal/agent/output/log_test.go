//go:build linux

package output

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestOnlyTheNewestLogsAreKept(t *testing.T) {
	dir := t.TempDir()
	recorder := activity.NewRecorder(dir, slog.New(slog.DiscardHandler), activity.Agent{})
	for i := range keptLogs + 5 {
		log := OpenLog(dir, fmt.Sprint(i), recorder)
		if i == 0 {
			log.add(make([]byte, 3*MaxLogBytes))
		}
		log.close()
		if err := os.Chtimes(log.path, time.Time{}, time.Unix(int64(i), 0)); err != nil {
			t.Fatal(err)
		}
	}
	entries, _ := os.ReadDir(filepath.Join(dir, "logs"))
	_, oldest := ReadLog(dir, "5")
	if len(entries) != keptLogs+1 || oldest != nil {
		t.Errorf("%d files are left; reading the oldest that should be: %v", len(entries), oldest)
	}
}

func TestATailIsTheEndOfItsStream(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tail := Tail{limit: rapid.IntRange(4, 20).Draw(t, "limit")}
		writes := rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("abé😀")))).Draw(t, "writes")
		for _, write := range writes {
			tail.add([]byte(write))
		}
		whole := strings.Join(writes, "")
		kept, cut := strings.CutPrefix(tail.String(), wire.CutNotice)
		if cut != (len(whole) > tail.limit) || !strings.HasSuffix(whole, kept) || len(kept) < min(len(whole), tail.limit-3) || len(tail.data) > 2*tail.limit {
			t.Fatalf("%q became %q", whole, tail.String())
		}
	})
}
