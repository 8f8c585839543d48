//go:build linux

package journal

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Format is the version of the state directory's files. It rises only when an older agent would misread them.
const Format = 1

// Phase is how far a run has come. It is the end of the record's file name, so it is known even if the content is not.
type Phase string

// Phases.
const (
	// New is the phase of a run that the journal has never heard of.
	New Phase = ""
	// Lost is the phase of a run that started, and whose record is damaged or gone.
	Lost      Phase = "lost"
	Rebooting Phase = "rebooting"
	Running   Phase = "running"
	// Unsent is the phase of a run whose result waits for delivery.
	Unsent Phase = "unsent"
	Done   Phase = "done"
)

// filePhases lists the phases that have a file. If a crash leaves two files of one run, the later phase here counts,
// which never runs anything twice.
var filePhases = []Phase{Rebooting, Running, Unsent, Done}

// Record is what the journal keeps of a run.
type Record struct {
	Phase     Phase     `json:"-"`
	ID        string    `json:"id"`
	Name      string    `json:"name,omitempty"`
	Group     string    `json:"group,omitempty"`
	Action    string    `json:"action,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	// InstanceID is the machine that the run was meant for. A machine made from a copy of its disk must not report the run.
	InstanceID string `json:"instance_id,omitempty"`
	// Reboots counts the reboots that the run has asked for.
	Reboots int           `json:"reboots,omitempty"`
	Target  report.Target `json:"target,omitzero"`
	// Result is the output so far while Rebooting. Once delivered it loses its streams and outputs.
	Result *wire.Result `json:"result,omitempty"`
	// ErrorOutput names an error output that the result has, which fails the run whatever its exit code.
	ErrorOutput string `json:"error_output,omitempty"`
	// Resume is set while Rebooting.
	Resume *Resume `json:"resume,omitempty"`
	// Adopted is set for a run that Heat's own agent took before this one was installed. It has no Result.
	Adopted bool `json:"adopted,omitempty"`
	// Undelivered says why the agent gave up sending the result.
	Undelivered string `json:"undelivered,omitempty"`
}

// Resume is what a run needs to go on after a reboot.
type Resume struct {
	// Run is as it was delivered, with its secrets sealed.
	Run     wire.Config `json:"run"`
	BootID  string      `json:"boot_id"`
	AskedAt time.Time   `json:"asked_at"`
}

var plainID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,80}$`)

// Key returns a run's id in a form that is safe as a file name. The key of a key is itself.
func Key(id string) string {
	if plainID.MatchString(id) {
		return id
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(id)))
}

type envelope struct {
	Format int             `json:"format"`
	CRC32  uint32          `json:"crc32"`
	Record json.RawMessage `json:"record"`
}

var errDamaged = errors.New("the record is damaged")

func encodeRecord(record Record) ([]byte, error) {
	body, err := wire.Marshal(record)
	if err != nil {
		return nil, err
	}
	return wire.Marshal(envelope{Format: Format, CRC32: crc32.ChecksumIEEE(body), Record: body})
}

func decodeRecord(data []byte, key string, phase Phase) (Record, error) {
	var outer envelope
	record := Record{Phase: phase}
	intact := json.Unmarshal(data, &outer) == nil && outer.Format <= Format && outer.CRC32 == crc32.ChecksumIEEE(outer.Record) &&
		json.Unmarshal(outer.Record, &record) == nil && Key(record.ID) == key
	needsResult := phase == Unsent || phase == Rebooting
	if !intact || (needsResult && record.Result == nil) || (phase == Rebooting && record.Resume == nil) {
		return Record{ID: key, Phase: phase}, errDamaged
	}
	return record, nil
}

// scan returns the phase of each run in a directory of records.
func scan(dir string) (map[string]Phase, error) {
	entries, err := os.ReadDir(dir)
	phases := map[string]Phase{}
	for _, entry := range entries {
		key, suffix, _ := strings.Cut(entry.Name(), ".")
		if slices.Index(filePhases, Phase(suffix)) > slices.Index(filePhases, phases[key]) {
			phases[key] = Phase(suffix)
		}
	}
	return phases, err
}
