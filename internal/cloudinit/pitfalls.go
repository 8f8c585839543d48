package cloudinit

import (
	"fmt"
	"regexp"
)

// meantAsOctal matches decimal numbers that look like a file mode and make a senseless one. 420, which is 0644, does not.
var meantAsOctal = regexp.MustCompile(`^(400|440|444|500|5[4-7][0-7]|[67][0-7]{2}|[1-7][0-7]{3})$`)

// pitfall is something that cloud-init would ignore or misread in a cloud-config that it can load.
type pitfall struct {
	line int
	text string
}

// ObjectWarnings lists the pitfalls of an object. Values that are not known yet may be nil.
func ObjectWarnings(object map[string]any) []string {
	var warnings []string
	for _, found := range pitfallsOf(valueOf(object)) {
		warnings = append(warnings, found.text)
	}
	return warnings
}

func pitfallsOf(config *value) []pitfall {
	var all []pitfall
	for _, key := range config.keys {
		if len(all) >= maxMessages {
			break
		}
		switch field := config.fields[key]; key {
		case "runcmd", "bootcmd":
			all = append(all, commandPitfalls(key, field)...)
		case "write_files":
			all = append(all, modePitfalls(field)...)
		default:
			if warning := checkKey(key); warning != "" {
				all = append(all, pitfall{field.line, warning})
			}
		}
	}
	return all[:min(len(all), maxMessages)]
}

// commandPitfalls knows that one entry of another type stops the commands of every part.
func commandPitfalls(key string, commands *value) []pitfall {
	switch commands.kind {
	case kindList, kindNull, kindUnknown:
	default:
		return []pitfall{{commands.line, fmt.Sprintf("%s is %s, so cloud-init would not run it; make it a list of commands", key, commands.kind)}}
	}
	var all []pitfall
	for i, command := range commands.items {
		if command.kind == kindMap || command.kind == kindBool || command.kind == kindNumber {
			all = append(all, pitfall{command.line, fmt.Sprintf(
				`%s[%d] is %s, so cloud-init would run no %[1]s entry at all; make it a string (in YAML, quote a command that holds ": ")`, key, i, command.kind)})
		}
	}
	return all
}

func modePitfalls(files *value) []pitfall {
	var all []pitfall
	for i, file := range files.items {
		if mode := file.fields["permissions"]; mode != nil && mode.kind == kindNumber && !mode.octal && meantAsOctal.MatchString(mode.text) {
			all = append(all, pitfall{mode.line, fmt.Sprintf(
				`write_files[%d].permissions is a decimal number, as it is in Terraform even with a leading 0; write a string such as "0644"`, i)})
		}
	}
	return all
}
