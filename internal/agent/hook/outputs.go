package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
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
	content, err := readRegular(path, e.roomForOutputs())
	if errors.Is(err, bounded.ErrTooLarge) {
		return "", fmt.Errorf("the file is too large: all outputs together hold %d bytes", wire.MaxResultBytes)
	}
	if err == nil && !utf8.Valid(content) {
		return "", errors.New("the file is not UTF-8 text; encode it as base64")
	}
	return string(content), err
}

// readRegular reads a file that a job left, which may be a pipe that never ends or a device.
func readRegular(path string, limit int) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return bounded.ReadAll(file, int64(limit))
}
