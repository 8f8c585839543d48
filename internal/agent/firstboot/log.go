package firstboot

import (
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	logPath     = "var/log/cloud-init-output.log"
	maxLogBytes = 1 << 20
	// outputLines is shared among the modules that failed.
	outputLines = 20
)

var (
	stageStart   = regexp.MustCompile(`^Cloud-init v\. \S+ running '([\w:-]+)'`)
	logRecord    = regexp.MustCompile(`(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d),\d+ - \S+\[(?:WARNING|ERROR|CRITICAL)\]: (.*)`)
	moduleFailed = regexp.MustCompile(`^Running module ([\w-]+) \(.*\) failed$`)
	// falseAlarm is what 22.4 says whatever the user data: on a machine without sshd, and of the image's own configuration.
	falseAlarm = regexp.MustCompile(`^(?:Ignoring config 'ssh_pwauth: None'|Invalid cloud-config provided)`)
	// yamlFault is the line above one that quotes the user data.
	yamlFault = regexp.MustCompile(`^\s+in "<[\w ]+>", line \d+`)
)

// outputLog is the end of what cloud-init and its scripts have printed, over all boots.
type outputLog struct {
	lines []string
	// thisBoot is the first line of the latest boot.
	thisBoot int
}

func readLog(root fs.FS) (log outputLog) {
	file, err := root.Open(logPath)
	if err != nil {
		return log
	}
	defer file.Close()
	cut := false
	if seeker, ok := file.(io.Seeker); ok {
		_, err := seeker.Seek(-maxLogBytes, io.SeekEnd) // fails for a shorter file
		cut = err == nil
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxLogBytes))
	log.lines = strings.Split(string(data), "\n")
	if cut {
		log.lines = log.lines[1:] // half a line may hold half a secret, which no mask matches
	}
	for i, line := range log.lines {
		if found := stageStart.FindStringSubmatch(line); found != nil && found[1] == "init-local" {
			log.thisBoot = i
		}
	}
	return log
}

// warnings returns those of this boot, for which cloud-init calls itself degraded since 23.4.
func (l outputLog) warnings() (messages []string) {
	for _, line := range l.lines[l.thisBoot:] {
		if record := parseRecord(line); record != nil && !falseAlarm.MatchString(record[2]) {
			messages = append(messages, record[2])
		}
	}
	return messages
}

// parseRecord returns a log record, its time and its message, or nil. It may follow a script's unfinished line.
func parseRecord(line string) []string {
	if !strings.Contains(line, "]: ") { // much quicker than the search
		return nil
	}
	return logRecord.FindStringSubmatch(line)
}

type failure struct {
	module      string
	line        int
	earlierBoot bool
}

// failures returns the modules that failed in this boot, and those that failed earlier and run only once for an
// instance. cloud-init itself forgets those at a reboot.
func (l outputLog) failures(root fs.FS) (failures []failure) {
	for i, line := range l.lines {
		record := parseRecord(line)
		if record == nil {
			continue
		}
		found := moduleFailed.FindStringSubmatch(record[2])
		if found != nil && (i >= l.thisBoot || lastRanBy(root, found[1], record[1])) {
			failures = append(failures, failure{found[1], i, i < l.thisBoot})
		}
	}
	return failures
}

// lastRanBy reports whether a module had its one run for this instance by a time in the log. cloud-init writes the
// module's semaphore just before that run, so what an image brings along in its log is older.
func lastRanBy(root fs.FS, module, logged string) bool {
	at, _ := time.Parse(time.DateTime, logged)
	semaphore, err := fs.Stat(root, instanceDir+"sem/config_"+strings.ReplaceAll(module, "-", "_"))
	return err == nil && !semaphore.ModTime().Truncate(time.Second).After(at)
}

// outputOf returns the last lines before each failure. The log's own end has only key fingerprints and a farewell.
func (l outputLog) outputOf(failures []failure) string {
	var output []string
	from := 0
	for _, failure := range failures {
		var lines []string
		for i := failure.line; i >= from && len(lines) < max(outputLines/len(failures), 2) && !stageStart.MatchString(l.lines[i]); i-- {
			line := l.lines[i]
			if record := parseRecord(line); record != nil {
				line = strings.TrimSuffix(line, record[0])
			}
			quotesUserData := i > 0 && yamlFault.MatchString(l.lines[i-1])
			if strings.TrimSpace(line) != "" && !quotesUserData && !strings.HasPrefix(line, "ci-info: ") {
				lines = append(lines, line)
			}
		}
		slices.Reverse(lines)
		output, from = append(output, lines...), failure.line+1
	}
	return strings.Join(output, "\n")
}
