//go:build linux

package journal

import (
	"fmt"
	"os"
	"strings"
)

// backup is the path of a text file outside the state directory, with the lines "format 1", "install ID", "started KEY"
// and "done KEY". It matters only if that directory is lost, so failures to write it are ignored.
type backup string

type backupContent struct {
	exists    bool
	installID string
	// phases holds Done, or Lost for a run that is only known to have started.
	phases map[string]Phase
}

func (b backup) read() backupContent {
	data, err := os.ReadFile(string(b))
	content := parseBackup(string(data))
	content.exists = err == nil
	return content
}

func parseBackup(text string) backupContent {
	content := backupContent{phases: map[string]Phase{}}
	for line := range strings.Lines(text) {
		switch word, value, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case word == "install" && validInstallID(value):
			content.installID = value
		case !plainID.MatchString(value):
		case word == "done":
			content.phases[value] = Done
		case word == "started" && content.phases[value] == New:
			content.phases[value] = Lost
		}
	}
	return content
}

func backupLine(key string, phase Phase) string {
	if phase == Done {
		return "done " + key + "\n"
	}
	return "started " + key + "\n"
}

func (b backup) add(key string, phase Phase) {
	_ = writeSynced(string(b), os.O_CREATE|os.O_APPEND, []byte(backupLine(key, phase)))
}

func (b backup) rewrite(installID string, phases map[string]Phase) {
	if b == "" {
		return
	}
	text := fmt.Appendf(nil, "format %d\ninstall %s\n", Format, installID)
	for key, phase := range phases {
		text = append(text, backupLine(key, phase)...)
	}
	_ = WriteFile(string(b), text)
}
