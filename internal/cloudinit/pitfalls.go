package cloudinit

import (
	"fmt"
	"regexp"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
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
	for _, found := range pitfallsOf(yaml11.FromValue(object)) {
		warnings = append(warnings, found.text)
	}
	return warnings
}

func pitfallsOf(config *yaml11.Node) []pitfall {
	var all []pitfall
	for _, key := range config.Keys {
		if len(all) >= maxMessages {
			break
		}
		field := config.Fields[key]
		switch key {
		case "runcmd", "bootcmd":
			all = append(all, commandPitfalls(key, field)...)
		case "write_files":
			all = append(all, modePitfalls(field)...)
		default:
			if warning := checkKey(key); warning != "" {
				all = append(all, pitfall{field.Line, warning})
			}
		}
	}
	return all[:min(len(all), maxMessages)]
}

// commandPitfalls finds entries that are neither a string nor a list. One of those stops the commands of every part.
func commandPitfalls(key string, commands *yaml11.Node) []pitfall {
	switch commands.Kind {
	case yaml11.List, yaml11.Null, kindUnknown:
	default:
		return []pitfall{{commands.Line, fmt.Sprintf("%s is %s, so cloud-init would not run it; make it a list of commands", key, commands.Kind)}}
	}
	var all []pitfall
	for i, command := range commands.Items {
		if command.Kind == yaml11.Map || command.Kind == yaml11.Bool || command.Kind == yaml11.Number {
			all = append(all, pitfall{command.Line, fmt.Sprintf(
				`%s[%d] is %s, so cloud-init would run no %[1]s entry at all; make it a string (in YAML, quote a command that holds ": ")`, key, i, command.Kind)})
		}
	}
	return all
}

func modePitfalls(files *yaml11.Node) []pitfall {
	var all []pitfall
	for i, file := range files.Items {
		if mode := file.Fields["permissions"]; mode != nil && mode.Kind == yaml11.Number && !mode.Octal && meantAsOctal.MatchString(mode.Text) {
			all = append(all, pitfall{mode.Line, fmt.Sprintf(
				`write_files[%d].permissions is a decimal number, as it is in Terraform even with a leading 0; write a string such as "0644"`, i)})
		}
	}
	return all
}
