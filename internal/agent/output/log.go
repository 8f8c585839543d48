//go:build linux

package output

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
)

const (
	// MaxLogBytes is the size past which a log moves to the name with olderSuffix, and starts again.
	MaxLogBytes = 2 << 20
	olderSuffix = ".1"
	keptLogs    = 50
)

// Log is a run's output on disk. A run goes on when its log cannot be written. The zero Log keeps nothing.
type Log struct {
	path     string
	file     *os.File
	size     int64
	recorder *activity.Recorder
}

func logPath(stateDir, id string) string {
	return filepath.Join(stateDir, "logs", journal.Key(id)+".log")
}

// OpenLog starts a run's log, or adds to the one that it had before a reboot.
func OpenLog(stateDir, id string, recorder *activity.Recorder) *Log {
	log := &Log{path: logPath(stateDir, id), recorder: recorder}
	dir := filepath.Dir(log.path)
	_ = journal.MakeDir(dir) // if this fails, so does open, which reports it
	pruneLogs(dir, filepath.Base(log.path))
	log.open()
	latest := filepath.Join(dir, "latest")
	_ = os.Remove(latest)
	_ = os.Symlink(filepath.Base(log.path), latest)
	return log
}

func (l *Log) open() {
	var err error
	l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		l.size, err = l.file.Seek(0, io.SeekEnd)
	}
	l.recorder.SetProblem("run log", err)
}

func (l *Log) add(data []byte) {
	for len(data) > 0 && l.file != nil {
		if l.size >= MaxLogBytes {
			l.rotate()
			continue
		}
		written, err := l.file.Write(data[:min(len(data), int(MaxLogBytes-l.size))])
		l.size += int64(written)
		data = data[written:]
		if err != nil {
			l.recorder.SetProblem("run log", err)
			l.close()
		}
	}
}

// rotate leaves the log closed if it fails.
func (l *Log) rotate() {
	l.close()
	// Removing first spares ext4 from flushing a file that replaces another.
	_ = os.Remove(l.path + olderSuffix)
	if err := os.Rename(l.path, l.path+olderSuffix); err == nil {
		l.open()
	}
}

func (l *Log) close() {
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
		name := entry.Name()
		if name == current || !strings.HasSuffix(name, ".log") {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			continue
		}
		names = append(names, name)
		written[name] = info.ModTime()
	}
	slices.SortFunc(names, func(a, b string) int { return written[b].Compare(written[a]) })
	for _, name := range names[min(len(names), keptLogs-1):] {
		_ = os.Remove(filepath.Join(dir, name+olderSuffix))
		_ = os.Remove(filepath.Join(dir, name))
	}
}

// ReadLog returns what is kept of a run's log.
func ReadLog(stateDir, id string) ([]byte, error) {
	older, _ := os.ReadFile(logPath(stateDir, id) + olderSuffix) // most logs have no older part
	newer, err := os.ReadFile(logPath(stateDir, id))
	return append(older, newer...), err
}

// LogTail returns the end of a run's log, for the result of a run whose output is otherwise lost.
func LogTail(stateDir, id string) string {
	tail := NewTail(64 << 10)
	data, _ := ReadLog(stateDir, id) // the run may have ended before its log began
	tail.add(data)
	return tail.String()
}
