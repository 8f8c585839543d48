//go:build linux

package agent

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
)

const (
	// A log that grows past maxLogBytes moves to the name with olderSuffix, and starts again.
	maxLogBytes = 2 << 20
	olderSuffix = ".1"
	keptLogs    = 50
)

// runLog is a run's output on disk. A run goes on when its log cannot be written.
type runLog struct {
	path     string
	file     *os.File
	size     int64
	recorder *activityRecorder
}

func logPath(stateDir, id string) string {
	return filepath.Join(stateDir, "logs", journal.Key(id)+".log")
}

func (a *agent) openRunLog(id string) *runLog {
	log := &runLog{path: logPath(a.StateDir, id), recorder: a.recorder}
	dir := filepath.Dir(log.path)
	_ = journal.MakeDir(dir) // if this fails, so does open, which reports it
	pruneLogs(dir, filepath.Base(log.path))
	log.open()
	latest := filepath.Join(dir, "latest")
	_ = os.Remove(latest)
	_ = os.Symlink(filepath.Base(log.path), latest)
	return log
}

func (l *runLog) open() {
	var err error
	if l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		l.size, err = l.file.Seek(0, io.SeekEnd)
	}
	l.recorder.setProblem("run log", err)
}

func (l *runLog) add(data []byte) {
	for len(data) > 0 && l.file != nil {
		if l.size >= maxLogBytes {
			l.close()
			// Removing first spares ext4 from flushing a file that replaces another.
			_ = os.Remove(l.path + olderSuffix)
			if os.Rename(l.path, l.path+olderSuffix) == nil {
				l.open()
			}
			continue
		}
		written, err := l.file.Write(data[:min(len(data), int(maxLogBytes-l.size))])
		l.size, data = l.size+int64(written), data[written:]
		if err != nil {
			l.recorder.setProblem("run log", err)
			l.close()
		}
	}
}

func (l *runLog) close() {
	if l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
}

// pruneLogs makes room for one more log.
func pruneLogs(dir, current string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed cannot be pruned
	var names []string
	written := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), ".log") && entry.Name() != current {
			names, written[entry.Name()] = append(names, entry.Name()), info.ModTime()
		}
	}
	slices.SortFunc(names, func(a, b string) int { return written[b].Compare(written[a]) })
	for _, name := range names[min(len(names), keptLogs-1):] {
		_ = os.Remove(filepath.Join(dir, name+olderSuffix))
		_ = os.Remove(filepath.Join(dir, name))
	}
}

// readLog returns what is kept of a run's log.
func readLog(stateDir, id string) ([]byte, error) {
	older, _ := os.ReadFile(logPath(stateDir, id) + olderSuffix) // most logs have no older part
	newer, err := os.ReadFile(logPath(stateDir, id))
	return append(older, newer...), err
}

// logTail returns the end of a run's log, for the result of a run whose output is otherwise lost.
func logTail(stateDir, id string) string {
	tail := tailBuffer{limit: 64 << 10}
	data, _ := readLog(stateDir, id) // the run may have ended before its log began
	tail.add(data)
	return tail.String()
}
