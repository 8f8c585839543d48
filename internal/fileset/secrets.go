package fileset

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// readers says who may read a local file.
type readers int

const (
	ownerOnly readers = iota + 1
	ownGroup
	everyone
)

// readersOf takes those who can get into the file's directory.
func readersOf(info fs.FileInfo, inDirectory readers) readers {
	needed := fs.FileMode(0o4)
	if info.IsDir() {
		needed = 0o1
	}
	switch {
	case info.Mode()&needed != 0:
		return inDirectory
	case info.Mode()&(needed<<3) != 0:
		return min(ownGroup, inDirectory)
	}
	return ownerOnly
}

var (
	// stateName matches a state and its backups.
	stateName = regexp.MustCompile(`(?i)\.tfstate(\.\d+)?(\.backup)?$`)
	// stateStart matches the first fields of a state, from Terraform or OpenTofu.
	stateStart = regexp.MustCompile(`^\s*\{\s*"version":\s*\d+,\s*"terraform_version":`)
)

// contentKind is what the start of a file says about its secrets.
type contentKind int

const (
	otherContent contentKind = iota
	terraformState
	// ansibleVault is encrypted, and made to be shared, although ansible-vault writes it with mode 0600.
	ansibleVault
)

func kindOf(start []byte) contentKind {
	switch {
	case startsAsState(start):
		return terraformState
	case bytes.HasPrefix(start, []byte("$ANSIBLE_VAULT;")):
		return ansibleVault
	}
	return otherContent
}

// startsAsState recognises a state under any name, and a saved plan, which is a zip file that holds the state.
func startsAsState(content []byte) bool {
	const sample, zipNameOffset = 256, 30
	start := charset.Decode(string(content[:min(len(content), sample)]))
	isZip := strings.HasPrefix(start, "PK\x03\x04") && len(start) > zipNameOffset
	if isZip {
		const nameLength = "\x06\x00"
		return start[26:28] == nameLength && strings.HasPrefix(start[zipNameOffset:], "tfplan")
	}
	return stateStart.MatchString(start)
}

// checkSecrets refuses the files that are probably secret and were not meant to go, or not with the default mode.
// It names all of them, in every entry.
func checkSecrets(items []*item) error {
	var specs []*Spec
	files := map[*Spec][]*item{}
	for _, item := range items {
		if item.Kind != wire.KindFile || item.source == "" {
			continue
		}
		if files[item.spec] == nil {
			specs = append(specs, item.spec)
		}
		files[item.spec] = append(files[item.spec], item)
	}
	var faults []error
	seen := neighbours{}
	for _, spec := range specs {
		states, private := findSecrets(spec, files[spec], seen)
		if len(states) > 0 {
			faults = append(faults, &EntryError{spec.Key, fmt.Errorf("would ship Terraform's state, which holds secrets in plain text:\n\n%s\n\n"+
				"Add each to exclude. To ship one all the same, give it an entry of its own with a mode", terminal.Indent(ListPaths(states)))})
		}
		if len(private) > 0 {
			faults = append(faults, &EntryError{spec.Key, fmt.Errorf("would let everyone on the server read what is more private here than the files beside it:\n\n%s\n\n"+
				`Add each to exclude, or give a mode, such as mode = "0600", to this entry or to one of the file's own`, terminal.Indent(ListPaths(private)))})
		}
	}
	return joinFaults(faults)
}

// joinFaults makes a paragraph of each.
func joinFaults(faults []error) error {
	if len(faults) == 0 {
		return nil
	}
	arguments := make([]any, len(faults))
	for i, fault := range faults {
		arguments[i] = fault
	}
	return fmt.Errorf(strings.Repeat("%w.\n\n", len(faults)-1)+"%w", arguments...)
}

// findSecrets takes the files of one entry. A mode says that its author has thought about who may read them, but that of
// a directory does not say that a state belongs in it.
func findSecrets(spec *Spec, files []*item, seen neighbours) (states, private []string) {
	isOneFile := files[0].Path == spec.Path
	if isOneFile && spec.Mode != nil {
		return nil, nil
	}
	// Under a strict umask all files are private, and that says nothing about any of them.
	usual := ownerOnly
	for _, file := range files {
		usual = max(usual, file.readers)
	}
	staysPrivate := len(spec.Substitute) > 0
	if isOneFile && usual < everyone && !staysPrivate {
		usual = max(usual, seen.readersBeside(files[0].source))
	}
	for _, file := range files {
		switch {
		case file.holds == terraformState || stateName.MatchString(file.source):
			states = append(states, file.source)
		case file.readers < usual && spec.Mode == nil && file.holds != ansibleVault:
			private = append(private, file.source)
		}
	}
	return states, private
}

// neighbours has, by local directory, who may read the usual file in it.
type neighbours map[string]readers

func (n neighbours) readersBeside(file string) readers {
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil {
		return ownerOnly
	}
	parent := filepath.Dir(resolved)
	if n[parent] == 0 {
		n[parent] = usualReadersIn(parent)
	}
	return n[parent]
}

// usualReadersIn returns those who may read at least half of a directory's files. One is not enough, as some tools write
// theirs without regard to a strict umask. It takes a sample, so that a huge directory costs no time.
func usualReadersIn(path string) readers {
	const sample = 1024
	directory, err := os.Open(path)
	if err != nil {
		return ownerOnly // what cannot be listed is no sign of anything
	}
	defer directory.Close()
	infos, _ := directory.Readdir(sample)
	var all []readers
	for _, info := range infos {
		if info.Mode().IsRegular() {
			all = append(all, readersOf(info, everyone))
		}
	}
	if len(all) == 0 {
		return ownerOnly
	}
	slices.Sort(all)
	return all[len(all)/2]
}
