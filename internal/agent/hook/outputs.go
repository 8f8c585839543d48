package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// OutputsPath is the value of wire.InputOutputsPath. An output's file is this, a dot and the output's name.
func (j Job) OutputsPath() string {
	return filepath.Join(j.WorkDir, "output")
}

// WithOutputFiles adds each declared output that has a file. A failed job has outputs too: error outputs, for one.
func (j Job) WithOutputFiles(exit Exit) Exit {
	for _, output := range j.Config.Outputs {
		text, err := exit.ReadOutput(j.OutputsPath() + "." + output.Name)
		switch {
		case err == nil:
			exit.SetOutput(output.Name, text)
		case !errors.Is(err, fs.ErrNotExist):
			exit = exit.Failing(fmt.Sprintf("output %q: %v", output.Name, err))
		}
	}
	return exit
}

// SetOutput gives an output its text.
func (e *Exit) SetOutput(name, text string) {
	if e.Outputs == nil {
		e.Outputs = map[string]json.RawMessage{}
	}
	e.Outputs[name] = wire.Quote(text)
}

func (e Exit) roomForOutputs() int {
	room := wire.MaxResultBytes
	for _, value := range e.Outputs {
		room -= len(value)
	}
	return max(room, 0)
}

// ReadOutput reads the text of one more output from a file, if it fits beside those that the exit has.
func (e Exit) ReadOutput(path string) (string, error) {
	content, err := bounded.ReadRegular(path, int64(e.roomForOutputs()))
	if errors.Is(err, bounded.ErrTooLarge) {
		return "", fmt.Errorf("the file is too large: all outputs together hold %d bytes", wire.MaxResultBytes)
	}
	if err == nil && !utf8.Valid(content) {
		return "", errors.New("the file is not UTF-8 text; encode it as base64")
	}
	return string(content), err
}
