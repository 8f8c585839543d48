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

// outputsVariable names the prefix of the files from which outputs are read.
const outputsVariable = "heat_outputs_path"

func (j Job) outputsPath() string {
	return filepath.Join(j.WorkDir, "output")
}

// withOutputFiles adds each declared output that has a file. A failed job has outputs too: error outputs, for one.
func (j Job) withOutputFiles(exit Exit) Exit {
	for _, output := range j.Config.Outputs {
		text, err := readOutput(j.outputsPath()+"."+output.Name, exit.roomForOutputs())
		switch {
		case err == nil:
			exit.setOutput(output.Name, text)
		case !errors.Is(err, fs.ErrNotExist):
			exit = exit.failing(fmt.Sprintf("output %q: %v", output.Name, err))
		}
	}
	return exit
}

func (e *Exit) setOutput(name, text string) {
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

func readOutput(path string, limit int) (string, error) {
	content, err := readRegular(path, limit)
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
