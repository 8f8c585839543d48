package hookspec

import (
	"errors"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	maxAccountNameBytes = 255
	maxWorkingDirBytes  = 4095
	maxCheckBytes       = 64 << 10
)

// CheckExtras reports what is wrong with a config's run_as, working_dir and check. A hook that cannot honour one of
// them is an error, as its config would otherwise run as root, or in the wrong place.
func CheckExtras(config wire.Config) error {
	extras, err := wire.ReadExtras(config)
	if err != nil {
		return err
	}
	r := &reading{planning: true}
	if extras.RunAs != "" {
		runAs := field{r, "run_as", extras.RunAs}
		checkHooksTake(runAs, config)
		if err := CheckAccountName(extras.RunAs); err != nil {
			runAs.refuse("%v", err)
		}
	}
	if extras.WorkingDir != "" {
		workingDir := field{r, "working_dir", extras.WorkingDir}
		checkHooksTake(workingDir, config)
		checkWorkingDir(workingDir, extras.Files != "")
	}
	if extras.Check != "" {
		checkCheck(field{r, "check", charset.Clean(extras.Check)})
	}
	return r.err()
}

// CheckAccountName refuses what cannot be a user or a group, or what a program would take for an option.
// The error's text follows the name of the setting.
func CheckAccountName(name string) error {
	switch {
	case len(name) > maxAccountNameBytes:
		return errors.New("is longer than the limit of 255 bytes")
	case name == "", name != strings.TrimSpace(name), strings.ContainsAny(name[:1], "+-"),
		strings.ContainsAny(name, ":/"), strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("must be one name or number, with no : or / in it, no space around it, and no + or - at its start")
	}
	return nil
}

func checkHooksTake(setting field, config wire.Config) {
	tools := []string{config.Group}
	if config.Group == wire.GroupComponent {
		tools = nil
		// Check reports a component's own faults. A tool that comes from an input is checked on the machine.
		for _, entry := range readComponent((&reading{planning: true}).root("config", config.Config)) {
			if entry.tool != "" && !slices.Contains(tools, entry.tool) {
				tools = append(tools, entry.tool)
			}
		}
	}
	for _, tool := range tools {
		if tool != wire.GroupScript && tool != wire.GroupAnsible {
			setting.refuse("works only for scripts and Ansible, and this config uses the hook %q", tool)
		}
	}
}

func checkWorkingDir(f field, hasFiles bool) {
	switch dir := f.text(); {
	case len(dir) > maxWorkingDirBytes:
		f.refuse("is longer than the limit of %d bytes", maxWorkingDirBytes)
	case strings.ContainsFunc(dir, unicode.IsControl):
		f.refuse("must not hold a control character, such as a line end")
	case path.IsAbs(dir):
	case strings.HasPrefix(dir, "~"), strings.HasPrefix(dir, "$"):
		f.refuse(`is not expanded by a shell; give an absolute path, or "." for $%s`, wire.InputFilesPath)
	case !hasFiles:
		f.refuse("must be an absolute path; a relative one starts at $%s, and this config has no files", wire.InputFilesPath)
	case strings.HasPrefix(path.Clean(dir)+"/", "../"):
		f.refuse("leads out of $%s; give an absolute path", wire.InputFilesPath)
	}
}

func checkCheck(f field) {
	switch script := f.text(); {
	case len(script) > maxCheckBytes:
		f.refuse("is longer than the limit of %d KiB; ship a longer one in files, and call it", maxCheckBytes>>10)
	case strings.TrimSpace(script) == "":
		f.refuse("is blank, so it could never fail; give a script, or leave it out")
	case strings.Contains(script, "\x00"), !utf8.ValidString(script):
		f.refuse("must be a script in UTF-8 text, with no NUL character")
	}
}
