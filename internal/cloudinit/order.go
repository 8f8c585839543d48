package cloudinit

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// cloud-init saves scripts under their filenames and runs each directory in the order of the alphabet.
// All runcmd entries become one script among the others, under this name.
const runcmdFile = "runcmd"

var (
	generatedPrefix = regexp.MustCompile(`^((part|script)-[0-9]{3,7}(-|$))+`)
	runcmdLine      = regexp.MustCompile(`(?m)^["']?runcmd["']?[ \t]*:`)
)

// nodeUserDataStart is how the user data of a heat_node begins.
const nodeUserDataStart = "#part-handler\n# Both Python for cloud-init and a script for sh.\n"

func (l *leaf) isNodeUserData() bool { return strings.HasPrefix(l.Content, nodeUserDataStart) }

// putNodeFirstAmongHandlers moves a node's user data ahead of other part handlers. cloud-init writes and imports each
// in turn, and Python can miss a module that is written within milliseconds of the last. The node's own takes longer
// than that to run, so the next one is safe.
func putNodeFirstAmongHandlers(parts []*leaf) {
	first := slices.IndexFunc(parts, func(part *leaf) bool { return part.ContentType == typeHandler })
	if at := slices.IndexFunc(parts, (*leaf).isNodeUserData); first >= 0 && at > first {
		node := parts[at]
		copy(parts[first+1:at+1], parts[first:at])
		parts[first] = node
	}
}

// nameInOrder gives every part a filename under which it runs in the order written.
// Users' filenames stay as they are where they already do that.
func nameInOrder(parts []*leaf, findings *report) {
	total := 0
	for _, part := range parts {
		total += max(1, len(part.entries))
	}
	width := max(3, len(strconv.Itoa(total)))

	var firstRuncmd, scriptSince *leaf
	prefixes := make(map[*leaf]string, len(parts))
	directories := map[string][]*leaf{}
	number := 1
	for _, part := range parts {
		word := "part"
		if part.mayBe(typeScript) && firstRuncmd != nil {
			word, scriptSince = "script", part // "part" < "runcmd" < "script"
		}
		prefixes[part] = fmt.Sprintf("%s-%0*d", word, width, number)
		number += max(1, len(part.entries)) // cloud-init numbers the entries of an archive too

		switch {
		case part.mayBe(typeScript):
			directories[typeScript] = append(directories[typeScript], part)
		case strings.HasPrefix(part.ContentType, typeScript) || part.ContentType == typeBoothook:
			directories[part.ContentType] = append(directories[part.ContentType], part)
		}
		switch {
		case !part.hasRuncmd():
		case firstRuncmd == nil:
			firstRuncmd = part
			directories[typeScript] = append(directories[typeScript], nil)
		case scriptSince != nil && scriptSince != part:
			findings.warn(part.label, "its runcmd runs before the script %s, because cloud-init runs all runcmd entries together, here with those of %s; "+
				"move these commands into a script to keep the order written", scriptSince.label, firstRuncmd.label)
		}
	}

	for _, scripts := range directories {
		if runsInOrder(scripts, prefixes) {
			continue
		}
		for _, script := range scripts {
			if script != nil && script.Filename != "" {
				script.Filename = prefixes[script] + "-" + strings.ReplaceAll(script.Filename, "/", "_")
			}
		}
	}
	for _, part := range parts {
		if part.Filename == "" {
			part.Filename = prefixes[part]
		}
	}
}

// withoutNumber undoes nameInOrder, for a part that is spliced into another bundle.
func withoutNumber(filename string) string {
	return generatedPrefix.ReplaceAllString(filename, "")
}

// runsInOrder reports whether the scripts' names on disk are usable, distinct and ascending. A nil script stands for runcmd.
func runsInOrder(scripts []*leaf, prefixes map[*leaf]string) bool {
	previous := ""
	for _, script := range scripts {
		name := runcmdFile
		if script != nil {
			name = prefixes[script]
			if script.Filename != "" {
				name = nameOnDisk(script.Filename)
			}
			if name == runcmdFile || strings.Trim(name, ".") == "" || strings.Contains(script.Filename, "/") {
				return false
			}
		}
		if name <= previous {
			return false
		}
		previous = name
	}
	return true
}

// nameOnDisk drops the characters that cloud-init drops.
func nameOnDisk(filename string) string {
	return strings.Map(func(c rune) rune {
		if isAlphanumeric(c) || strings.ContainsRune("_-.()", c) {
			return c
		}
		return -1
	}, filename)
}

func (l *leaf) hasRuncmd() bool {
	switch {
	case l.ContentType == typeTemplate:
		return l.mayBe(typeCloudConfig) && runcmdLine.MatchString(l.Content)
	case l.config != nil:
		commands := l.config.Fields[runcmdFile]
		return commands != nil && len(commands.Items) > 0
	}
	return slices.Contains(l.patched, runcmdFile) || slices.ContainsFunc(l.entries, (*leaf).hasRuncmd)
}
