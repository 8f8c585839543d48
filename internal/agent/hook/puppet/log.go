package puppet

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
)

// logEntry is an entry of Puppet's JSON log.
type logEntry struct {
	Level, Message, Source, File string
	Line                         json.Number
}

func (p *run) loggedErrors(log, code string) string {
	file, err := os.Open(log)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	list := readErrors(p.Job, file, code)
	if list.Len() == 0 {
		return ""
	}
	return ":" + list.String()
}

// readErrors lists the failures in a JSON log, which is a list that Puppet never closes.
// Paths under the directory code are shown relative to it.
func readErrors(job hook.Job, log io.Reader, code string) *hook.ErrorList {
	list := job.NewErrorList()
	decoder := json.NewDecoder(log)
	_, err := decoder.Token()
	// A resource's failure may be logged bare, once or twice, before it is logged with the resource's name.
	var held []logEntry
	flush := func() {
		for _, entry := range held {
			list.Add(strings.ReplaceAll(entry.String(), code+"/", ""))
		}
		held = nil
	}
	for err == nil && decoder.More() {
		var entry logEntry
		err = decoder.Decode(&entry)
		if err != nil || !entry.isFailure() {
			continue
		}
		held = append(slices.DeleteFunc(held, func(bare logEntry) bool {
			firstLine, _, _ := strings.Cut(bare.Message, "\n")
			return strings.Contains(entry.Message, firstLine)
		}), entry)
		if entry.Source != "Puppet" || len(held) == hook.MaxListedErrors {
			flush()
		}
	}
	flush()
	return list
}

// isFailure leaves out Facter's errors, which fail no run and can be many.
func (e logEntry) isFailure() bool {
	return slices.Contains([]string{"err", "alert", "emerg", "crit"}, e.Level) && e.Source != "Facter" && !strings.HasPrefix(e.Message, "Facter: ")
}

// resourceInPath finds the last resource in a path such as /Stage[main]/Main/Exec[a/b]/returns.
var resourceInPath = regexp.MustCompile(`(?s)^.*/([A-Z][\w:]*\[.*\])(/\w+)?$`)

func (e logEntry) String() string {
	var place []string
	if match := resourceInPath.FindStringSubmatch(e.Source); match != nil {
		place = append(place, match[1])
	} else if e.Source != "Puppet" && e.Source != "" {
		place = append(place, e.Source)
	}
	if e.File != "" && !strings.Contains(e.Message, e.File) {
		place = append(place, strings.TrimSuffix(fmt.Sprintf("%s:%s", e.File, e.Line), ":"))
	}
	if len(place) == 0 {
		return strings.TrimSpace(e.Message)
	}
	return strings.Join(place, " at ") + ": " + strings.TrimSpace(e.Message)
}
