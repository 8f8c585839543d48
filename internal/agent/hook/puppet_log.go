package hook

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// puppetLogEntry is an entry of Puppet's report.
type puppetLogEntry struct {
	Level, Message, Source, File string
	Line                         json.Number
}

func (p *puppetRun) loggedErrors(log, code string) string {
	file, err := os.Open(log)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	list := puppetErrors(p.Job, file, code)
	if len(list.listed) == 0 {
		return ""
	}
	return ":" + list.String()
}

// puppetErrors reads a JSON log, which is a list that Puppet never closes. Paths lose the directory code.
func puppetErrors(job Job, log io.Reader, code string) *errorList {
	list := &errorList{hide: job.Mask}
	decoder := json.NewDecoder(log)
	_, err := decoder.Token()
	// A resource's failure may be logged bare, once or twice, before it is logged with the resource's name.
	var held []puppetLogEntry
	flush := func() {
		for _, entry := range held {
			list.add(strings.ReplaceAll(entry.String(), code+"/", ""))
		}
		held = nil
	}
	for err == nil && decoder.More() {
		var entry puppetLogEntry
		if err = decoder.Decode(&entry); err != nil || !entry.isFailure() {
			continue
		}
		held = append(slices.DeleteFunc(held, func(bare puppetLogEntry) bool {
			firstLine, _, _ := strings.Cut(bare.Message, "\n")
			return strings.Contains(entry.Message, firstLine)
		}), entry)
		if entry.Source != "Puppet" || len(held) == maxListedErrors {
			flush()
		}
	}
	flush()
	return list
}

// isFailure leaves out Facter's errors, which fail no run and can be many.
func (e puppetLogEntry) isFailure() bool {
	return slices.Contains([]string{"err", "alert", "emerg", "crit"}, e.Level) && e.Source != "Facter" && !strings.HasPrefix(e.Message, "Facter: ")
}

// resourceInPath finds the last resource in a path such as /Stage[main]/Main/Exec[a/b]/returns.
var resourceInPath = regexp.MustCompile(`(?s)^.*/([A-Z][\w:]*\[.*\])(/\w+)?$`)

func (e puppetLogEntry) String() string {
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
